package daemon

// OfProgram returns the session that another program would use.
var OfProgram = ofProgram

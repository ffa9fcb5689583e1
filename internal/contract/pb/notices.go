package pb

// NoticeLateReply is the method of a notice from the plugin itself. It says that the
// server has replied to a call that was cancelled, and so will ask nothing more about it.
const NoticeLateReply = "prime/late_reply"

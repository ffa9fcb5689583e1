package testserver

func processGroup() int { return 0 }

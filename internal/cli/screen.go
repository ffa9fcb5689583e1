package cli

func runScreen(inv *invocation) error { return runList(inv) }

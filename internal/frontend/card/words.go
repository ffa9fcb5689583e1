package card

import (
	"strings"

	"github.com/prime-mcp/prime/internal/base/camel"
)

// A wordList is words separated by white space. Unlike a map, it costs nothing at start-up.
type wordList string

func (l wordList) has(word string) bool { return l.index(word) >= 0 }

func (l wordList) index(word string) int {
	i := 0
	for w := range strings.FieldsSeq(string(l)) {
		if w == word {
			return i
		}
		i++
	}
	return -1
}

const (
	regularVerbs wordList = `accept acknowledge activate add aggregate analyse analyze answer append apply approve
		archive ask assign attach authenticate authorize browse calculate call cancel capture change check clean clear
		click clone close collect comment compare compile complete compress compute configure confirm connect convert
		copy count crawl create deactivate decline decode decrypt delete deploy describe destroy detach detect disable
		disconnect discover dismiss download duplicate echo edit enable encode encrypt estimate evaluate execute expand
		explain explore export extract fetch fill filter finish follow fork generate hover import initialize insert
		inspect install invite invoke join kill label launch link lint list load lock look manage mark merge migrate
		modify move navigate notify open parse patch pause ping play post prepare press preview print provision
		publish pull purge push query rebase record refresh refund register reject reload remember remove rename render
		reopen replace reply request resize resolve restart restore resume retrieve retry revert review revoke rotate
		save schedule scrape screenshot scroll search select share simulate solve sort start store subscribe suggest
		summarize suspend switch sync test toggle track transcribe transform transition translate trigger type
		unarchive unassign uninstall unlink unlock unsubscribe update upgrade upload upsert validate verify view wait watch`

	// These double their last letter before an ending.
	doublingVerbs wordList = `commit debug drag drop format grep map pin plan scan skip star stop submit tag
		transfer unpin unstar zip`

	irregularVerbs wordList = `begin:beginning:began build:building:built buy:buying:bought cut:cutting:cut
		draw:drawing:drew find:finding:found forget:forgetting:forgot get:getting:got go:going:went hide:hiding:hid
		leave:leaving:left make:making:made pay:paying:paid put:putting:put read:reading:read
		rebuild:rebuilding:rebuilt rerun:rerunning:reran resend:resending:resent reset:resetting:reset
		rewrite:rewriting:rewrote run:running:ran say:saying:said sell:selling:sold send:sending:sent set:setting:set
		show:showing:showed sleep:sleeping:slept split:splitting:split take:taking:took think:thinking:thought
		undo:undoing:undid unset:unsetting:unset write:writing:wrote`

	// In pull_request_read and workflow_run_get, a verb that is often a noun gives way to a closing verb.
	nounLikeVerbs wordList = `answer build call change check comment commit deploy export filter import invite label
		link list map merge pin plan post pull query record refund request review run scan schedule search store tag
		test transfer trigger type view`
	closingVerbs wordList = `add cancel create delete edit get list read remove search set update write`

	// A name that starts like can_delete_repo or dry_run_deploy does not do what its verb says.
	hedges       wordList = `are can could do does dont dry has how is last latest no not should was what when who why will`
	prepositions wordList = `as at by for from in of on to with`
	namespaces   wordList = `api batch browser bulk git mcp tool tools`

	services wordList = `Airtable Asana Atlassian AWS Azure Brave Cloudflare Confluence Datadog Discord Docker Exa
		Figma Firecrawl GitHub GitLab Gmail Google HubSpot Jira Kubernetes Linear Notion PayPal Playwright Postgres
		Puppeteer Salesforce Sentry Shopify Slack Stripe Supabase Tavily Vercel`
	spellings = services + ` AI API CI CLI CPU CQL CSS CSV DB DNS DOM GraphQL HTML HTTP ID IP JavaScript JQL JS JSON KV
		LLM MCP OAuth PDF PR Python SDK SMS SQL SSH SVG TypeScript UI URI URL UUID VM XML YAML`
)

// spelling finds a word in the list whatever its case.
func (l wordList) spelling(word string) (string, bool) {
	for w := range strings.FieldsSeq(string(l)) {
		if strings.EqualFold(w, word) {
			return w, true
		}
	}
	return word, false
}

// spell restores the capitals of a name or an acronym, singular or plural.
func spell(word string) string {
	if known, ok := spellings.spelling(word); ok {
		return known
	}
	if known, ok := spellings.spelling(strings.TrimSuffix(word, "s")); ok {
		return known + "s"
	}
	return word
}

type tense int

const (
	infinitive tense = iota
	gerund
	past
)

// conjugate reports false for a word that is not a known verb.
func conjugate(verb string, t tense) (string, bool) {
	switch verb {
	case "lookup", "setup", "cleanup":
		head, _ := conjugate(strings.TrimSuffix(verb, "up"), t)
		return head + " up", true
	case "exec":
		return conjugate("execute", t)
	}
	for entry := range strings.FieldsSeq(string(irregularVerbs)) {
		if strings.HasPrefix(entry, verb+":") {
			return strings.Split(entry, ":")[t], true
		}
	}
	if doublingVerbs.has(verb) {
		return inflect(verb, verb+verb[len(verb)-1:], t), true
	}
	return inflect(verb, strings.TrimSuffix(verb, "e"), t), regularVerbs.has(verb)
}

func inflect(verb, stem string, t tense) string {
	switch {
	case t == infinitive:
		return verb
	case t == gerund:
		return stem + "ing"
	case strings.HasSuffix(stem, "y") && !strings.HasSuffix(stem, "ay") && !strings.HasSuffix(stem, "oy"):
		return strings.TrimSuffix(stem, "y") + "ied"
	default:
		return stem + "ed"
	}
}

// splitWords breaks a snake, kebab, dotted or camel case name into lower-case words.
func splitWords(name string) []string {
	var words []string
	for run := range strings.FieldsFuncSeq(name, camel.IsSeparator) {
		first := len(words)
		for word := range camel.Split(run) {
			word = strings.ToLower(word)
			if last := len(words) - 1; last >= first && isKnownName(words[last]+word) {
				words[last] += word // GitHub is one word
			} else {
				words = append(words, word)
			}
		}
	}
	return words
}

func isKnownName(word string) bool { return spell(word) != word }

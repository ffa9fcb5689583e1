package card

import (
	"strings"
	"testing"
)

func TestTitles(t *testing.T) {
	for _, tc := range []struct{ connection, tool, running, done string }{
		{"linear", "list_issues", "Listing issues", "Listed issues"},
		{"x", "createJiraIssue", "Creating Jira issue", "Created Jira issue"},
		{"x", "resolve-library-id", "Resolving library ID", "Resolved library ID"},
		{"x", "chat.postMessage", "Posting message", "Posted message"},
		{"x", "GITHUB_STAR_REPO", "Starring repo", "Starred repo"},
		{"notion", "notion-search", "Searching Notion", "Searched Notion"},
		{"notion", "notion-fetch", "Fetching", "Fetched"},
		{"work", "slack_post_message", "Posting message", "Posted message"},
		{"acme-eu", "acme_orders_list", "Listing orders", "Listed orders"},
		{"search", "search_docs", "Searching docs", "Searched docs"},
		{"x", "browser_click", "Clicking", "Clicked"},
		{"x", "web_search", "Searching web", "Searched web"},
		{"x", "pull_request_read", "Reading pull request", "Read pull request"},
		{"x", "workflow_run_get", "Getting workflow run", "Got workflow run"},
		{"x", "list_pull_requests", "Listing pull requests", "Listed pull requests"},
		{"x", "get_list", "Getting list", "Got list"},
		{"x", "post_to_list", "Posting to list", "Posted to list"},
		{"x", "repos.listForOrg", "Listing repos for org", "Listed repos for org"},
		{"x", "create_or_update_file", "Creating or updating file", "Created or updated file"},
		{"x", "run_sql", "Running SQL", "Ran SQL"},
		{"x", "write_file", "Writing file", "Wrote file"},
		{"x", "query", "Querying", "Queried"},
		{"x", "deploy_app", "Deploying app", "Deployed app"},
		{"x", "echo", "Echoing", "Echoed"},
		{"x", "lookup_user", "Looking up user", "Looked up user"},
		{"x", "getHTMLPage", "Getting HTML page", "Got HTML page"},
		{"x", "listURLsByID", "Listing URLs by ID", "Listed URLs by ID"},
		{"x", "listGitHubPRs", "Listing GitHub PRs", "Listed GitHub PRs"},
		{"x", "get_status", "Getting status", "Got status"},
		{"x", "git_status", "Calling git_status", "Called git_status"},
		{"x", "can_delete_repo", "Calling can_delete_repo", "Called can_delete_repo"},
		{"x", "dry_run_deploy", "Calling dry_run_deploy", "Called dry_run_deploy"},
		{"x", "天気", "Calling 天気", "Called 天気"},
		{"", "", "Calling tool", "Called tool"},
	} {
		call := Call{Connection: tc.connection, Tool: tc.tool}
		whileRunning := New(call).title
		call.Result = textResult("ok")
		if whenDone := New(call).title; whileRunning != tc.running || whenDone != tc.done {
			t.Errorf("%s: got %q and %q, want %q and %q", tc.tool, whileRunning, whenDone, tc.running, tc.done)
		}
	}
}

func TestEachVerbIsListedOnce(t *testing.T) {
	seen := map[string]bool{}
	for entry := range strings.FieldsSeq(string(regularVerbs + " " + doublingVerbs + " " + irregularVerbs)) {
		verb, _, irregular := strings.Cut(entry, ":")
		if seen[verb] || irregular && strings.Count(entry, ":") != 2 {
			t.Errorf("%s is repeated or lacks a form", entry)
		}
		seen[verb] = true
	}
	for verb := range strings.FieldsSeq(string(nounLikeVerbs + " " + closingVerbs)) {
		if !seen[verb] {
			t.Errorf("%s cannot be conjugated", verb)
		}
	}
}

func TestSubtitles(t *testing.T) {
	for name, tc := range map[string]struct{ arguments, want string }{
		"telling first":        {`{"limit":5,"state":"open","team":"Engineering"}`, "Engineering · state: open"},
		"at most three":        {`{"a":1,"b":true,"repo":"cli","owner":"acme","issueId":9007199254740993}`, "acme · cli · issueId: 9007199254740993"},
		"path beats content":   {`{"content":"package main","path":"main.go"}`, "main.go"},
		"content alone":        {`{"text":"one\ntwo","limit":1}`, "one two"},
		"list":                 {`{"labels":["bug","ui"],"rows":[{"a":1}],"none":null}`, "labels: bug, ui"},
		"wrapped":              {`{"params":{"query":"roadmap"}}`, "roadmap"},
		"long":                 {`{"q":"` + strings.Repeat("x", 999) + `"}`, strings.Repeat("x", maxValue-1) + "…"},
		"credentials":          {`{"api_key":"s3","password":"s3","headers":{"Authorization":"s3"},"token":{"id":"s3"},"q":"ok"}`, "ok"},
		"escaped name":         {`{"pass\u0077ord":"s3"}`, ""},
		"credential in pair":   {`{"value":"s3","name":"API_KEY"}`, "API_KEY"},
		"credential in a URL":  {`{"url":"postgres://me:s3@db.example/app?sig=s3"}`, "postgres://me:•••@db.example/app?sig=•••"},
		"credential in a list": {`{"command":["deploy","--token","s3"]}`, "command: deploy, --token, •••"},
		"long path":            {`{"path":"` + strings.Repeat("/nested", 20) + `/main.go"}`, "…" + strings.Repeat("/nested", 7) + "/main.go"},
		"long list":            {`{"n":[1,2,3,4,5,6,7,8,9,10]}`, "n: 1, 2, 3, 4, 5, 6, 7, 8, …"},
		"not an object":        {`["a"]`, ""},
		"absent":               {``, ""},
	} {
		if got := subtitle([]byte(tc.arguments)); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

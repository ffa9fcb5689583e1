package edit

import (
	"context"
	"regexp"
	"slices"

	"github.com/prime-mcp/prime/host/internal/resolve"
)

// RemoveWithSecrets is [Editor.Remove], and also deletes the secrets that came with
// the server and that no other names. A later server of that name must not get them.
func (e Editor) RemoveWithSecrets(ctx context.Context, id string) error {
	stored, _ := e.Secrets.Names(e.Files) // A damaged store is left as it is.
	if len(stored) == 0 {
		return e.Remove(ctx, id)
	}
	doc, err := e.Settings()
	if err != nil {
		return err
	}
	own := wordsIn(doc.Get(resolve.ServersKey, id))
	unused := slices.DeleteFunc(stored, func(name string) bool { return !slices.Contains(own, name) })
	if err := e.Remove(ctx, id); err != nil {
		return err
	}
	users := []*resolve.View{e.Refreshed()}
	if e.Owner == "" {
		users = append(users, e.Projects()...)
	}
	for _, user := range users {
		if doc, err = user.Settings(); err != nil {
			return err
		}
		named := wordsIn(doc.Get(resolve.ServersKey))
		unused = slices.DeleteFunc(unused, func(name string) bool { return slices.Contains(named, name) })
	}
	return e.Secrets.Release(ctx, unused)
}

// WordsInUse returns every word of the user's servers and of each project's.
func (e Editor) WordsInUse() map[string]bool {
	words := map[string]bool{}
	user := e.User()
	for _, home := range append(user.Projects(), user) {
		if doc, err := home.Settings(); err == nil { // A fault is reported if an entry goes there.
			for _, word := range wordsIn(doc.Get(resolve.ServersKey)) {
				words[word] = true
			}
		}
	}
	return words
}

// wordsIn finds the variables of any entry, even a faulty one or a missing plugin's.
func wordsIn(settings []byte) []string {
	return regexp.MustCompile(`\w+`).FindAllString(string(settings), -1)
}

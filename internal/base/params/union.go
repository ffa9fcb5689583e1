package params

import "slices"

// maxLinks is how many references and branches are followed from one schema. It
// bounds the work on a schema whose references loop or multiply.
const maxLinks = 512

// A union is a schema together with all that it refers to or combines.
type union struct {
	// branches are the schemas, the nearest first. None repeats.
	branches []*node
	// truncated is set if there were more than maxLinks.
	truncated bool
	// hasTypes and hasChoices report whether any branch has them.
	hasTypes, hasChoices bool
}

// merged returns the union of n through $ref, allOf, anyOf and oneOf.
func (n *node) merged() *union {
	if n == nil {
		return &union{}
	}
	n.unionOnce.Do(func() { n.union = n.follow(true) })
	return n.union
}

// follow collects a union. Without options it has only the branches that surely apply.
func (n *node) follow(withOptions bool) *union {
	u := &union{}
	if n == nil {
		return u
	}
	u.branches = []*node{n}
	seen := map[*node]bool{n: true}
	links := 0
	add := func(targets []*node) {
		if len(targets) > maxLinks-links {
			targets, u.truncated = targets[:maxLinks-links], true
		}
		links += len(targets)
		for _, target := range targets {
			if !seen[target] {
				seen[target] = true
				u.branches = append(u.branches, target)
			}
		}
	}
	for i := 0; i < len(u.branches); i++ {
		own := u.branches[i].own()
		u.hasTypes = u.hasTypes || len(own.types) > 0
		u.hasChoices = u.hasChoices || len(own.choices) > 0
		add(own.all)
		if withOptions {
			add(own.options)
		}
	}
	return u
}

// gather returns one schema for a part that several branches of n may declare, such
// as the member that tells them apart. It is nil if none does.
func (n *node) gather(partOf func(branch *node) *node) *node {
	var owners []*node
	for _, branch := range n.merged().branches {
		if partOf(branch) != nil {
			owners = append(owners, branch)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	first := partOf(owners[0])
	if len(owners) == 1 {
		return first
	}

	var links keywords
	certain := n.follow(false).branches
	for _, owner := range owners {
		if slices.Contains(certain, owner) {
			links.all = append(links.all, partOf(owner))
		}
	}
	for _, owner := range owners {
		// An option that names no type only narrows what is certain.
		if part := partOf(owner); !slices.Contains(certain, owner) && (links.all == nil || part.merged().constrains()) {
			links.options = append(links.options, part)
		}
	}
	// The first declaration gives the description and the like.
	first.index()
	joined := &node{value: first.value, root: first.root, depth: first.depth}
	joined.indexOnce.Do(func() { joined.names, joined.children = first.names, first.children })
	joined.keywordsOnce.Do(func() { joined.keywords = &links })
	return joined
}

// constrains reports whether the union is known to rule out some values.
func (u *union) constrains() bool { return !u.truncated && (u.hasTypes || u.hasChoices) }

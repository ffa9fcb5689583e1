package params

import (
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// maxDepth is how many levels of a schema's JSON are read. Each level is scanned
// once, so this also bounds how often any byte is.
const maxDepth = 100

// A node is a JSON value in a schema. It works out each thing about itself once,
// when first asked, so that a definition with many references costs no more than
// one with a single reference. A nil node is a value that is absent.
type node struct {
	value gjson.Result
	root  *node
	depth int

	indexOnce sync.Once
	// names are the keys of an object, or the indexes of an array, in order.
	names    []string
	children map[string]*node

	keywordsOnce sync.Once
	keywords     *keywords

	unionOnce sync.Once
	union     *union
}

func (n *node) index() {
	n.indexOnce.Do(func() {
		if n.value.Type != gjson.JSON || n.depth >= maxDepth {
			return
		}
		n.children = map[string]*node{}
		for key, value := range n.value.ForEach {
			name := key.Str
			if key.Type == gjson.Number {
				name = strconv.Itoa(len(n.names))
			}
			if n.children[name] == nil {
				n.names = append(n.names, name)
				n.children[name] = &node{value: value, root: n.root, depth: n.depth + 1}
			}
		}
	})
}

// child returns a member of an object, or an element of an array.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	n.index()
	return n.children[name]
}

// get returns the value of a child.
func (n *node) get(name string) gjson.Result {
	if child := n.child(name); child != nil {
		return child.value
	}
	return gjson.Result{}
}

func (n *node) isObject() bool { return n != nil && n.value.IsObject() }

// elements returns the nodes in an array, and nothing for any other value.
func (n *node) elements() []*node {
	if n == nil || !n.value.IsArray() {
		return nil
	}
	n.index()
	elements := make([]*node, len(n.names))
	for i, name := range n.names {
		elements[i] = n.children[name]
	}
	return elements
}

// resolve follows a JSON pointer within the schema. Nothing is ever fetched.
func (n *node) resolve(ref string) *node {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	target := n.root
	for _, token := range strings.Split(pointer, "/")[1:] {
		token = strings.ReplaceAll(token, "~1", "/")
		target = target.child(strings.ReplaceAll(token, "~0", "~"))
	}
	return target
}

// values returns the values in an array, and nothing for any other value.
func values(list gjson.Result) []gjson.Result {
	if !list.IsArray() {
		return nil
	}
	return list.Array()
}

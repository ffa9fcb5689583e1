package params

import "github.com/prime-mcp/prime/internal/base/rank"

// maxSuspects is how many undeclared names of one object are compared with all
// the declared ones.
const maxSuspects = 10

// Misspelt finds a name that schema does not declare, and a near one that it
// declares and o lacks. Both are empty if there is none.
func (o *Object) Misspelt(schema Schema) (name, near string) {
	var unused []string
	for _, property := range schema.Properties() {
		if !o.Has(property.Name) {
			unused = append(unused, property.Name)
		}
	}
	suspects := 0
	for _, name := range o.names {
		property, declared := schema.Property(name)
		if nested := o.members[name].nested; nested != nil {
			if inner, near := nested.Misspelt(property); near != "" {
				return name + "." + inner, name + "." + near
			}
		} else if !declared && suspects < maxSuspects {
			suspects++
			if near := rank.Nearest(name, unused); near != "" {
				return name, near
			}
		}
	}
	return "", ""
}

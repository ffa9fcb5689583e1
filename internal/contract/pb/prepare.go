package pb

import (
	"sync"

	"google.golang.org/protobuf/proto"
)

// Prepare does the reflection that protobuf leaves to each message's first use.
// Both ends run it while they wait for each other.
var Prepare = sync.OnceFunc(func() {
	for _, m := range []proto.Message{
		&HostMessage{}, &Connect{}, &PluginMessage{}, &Spawned{}, &Ready{}, &Call{}, &Reply{}, &Close{}, &Error{},
	} {
		proto.Size(m)
	}
})

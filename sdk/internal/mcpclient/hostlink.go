package mcpclient

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/prime-mcp/prime/internal/contract/pb"
)

// hostLink is the plugin's end of the Open stream.
type hostLink struct {
	stream      pb.Transport_OpenServer
	sending     sync.Mutex
	noticesSent atomic.Uint64
	lastID      atomic.Uint64
	waiting     sync.Map // question id to chan *pb.Answer
	stderrLines stderrRelay
}

func newHostLink(stream pb.Transport_OpenServer) *hostLink {
	h := &hostLink{stream: stream}
	h.stderrLines.send = func(line string) {
		_ = h.send(&pb.PluginMessage{Message: &pb.PluginMessage_Stderr{Stderr: line}})
	}
	return h
}

func (h *hostLink) send(msg *pb.PluginMessage) error {
	h.sending.Lock()
	defer h.sending.Unlock()
	return h.stream.Send(msg)
}

// receive delivers answers, and calls closing when the host asks or is gone.
func (h *hostLink) receive(closing func()) {
	defer closing()
	for {
		msg, err := h.stream.Recv()
		if err != nil {
			return
		}
		if msg.GetClose() != nil {
			closing()
		} else if waiter, ok := h.waiting.LoadAndDelete(msg.GetAnswer().GetId()); ok {
			waiter.(chan *pb.Answer) <- msg.GetAnswer()
		}
	}
}

func (h *hostLink) notify(method string, params []byte, callID uint64) {
	notice := &pb.Notice{Method: pb.ValidText(method), ParamsJson: params, CallId: callID}
	h.sendCounted(&pb.PluginMessage{Message: &pb.PluginMessage_Notice{Notice: notice}})
}

func (h *hostLink) trace(sent bool, message []byte, callID uint64) {
	traced := &pb.Traced{Sent: sent, MessageJson: message, CallId: callID}
	h.sendCounted(&pb.PluginMessage{Message: &pb.PluginMessage_Traced{Traced: traced}})
}

// sendCounted sends a message that the host takes in before any later reply.
func (h *hostLink) sendCounted(msg *pb.PluginMessage) {
	if h.send(msg) == nil {
		h.noticesSent.Add(1)
	}
}

func (h *hostLink) reportGroup(id int) {
	_ = h.send(&pb.PluginMessage{Message: &pb.PluginMessage_Spawned{Spawned: &pb.Spawned{ProcessGroup: int32(id)}}})
}

func (h *hostLink) ask(ctx context.Context, question *pb.Question) (*pb.Answer, error) {
	question.Id = h.lastID.Add(1)
	answered := make(chan *pb.Answer, 1)
	h.waiting.Store(question.Id, answered)
	defer h.waiting.Delete(question.Id)

	if err := h.send(&pb.PluginMessage{Message: &pb.PluginMessage_Question{Question: question}}); err != nil {
		return nil, pb.Errorf(pb.Error_CLOSED, "cannot ask the host: %v", err)
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return nil, answer.Error
		}
		return answer, nil
	case <-h.stream.Context().Done():
		return nil, pb.Errorf(pb.Error_CLOSED, "the host is gone")
	case <-ctx.Done():
		_ = h.send(&pb.PluginMessage{Message: &pb.PluginMessage_Withdrawn{Withdrawn: question.Id}})
		return nil, ctx.Err()
	}
}

package pb

import (
	"bytes"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

const (
	resultField = 1 // Reply.result_json
	largeResult = 64 << 10
)

// Codec is gRPC's protobuf codec, with the same bytes on the wire, but without
// the copy that it makes of a large result at each end. BenchmarkLargeReply takes
// less than half the time with it.
func Codec() encoding.CodecV2 { return codec{encoding.GetCodecV2(grpcproto.Name)} }

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	reply, ok := v.(*Reply)
	if !ok || len(reply.ResultJson) < largeResult {
		return c.CodecV2.Marshal(v)
	}
	result := reply.ResultJson
	reply.ResultJson = nil
	head, err := proto.Marshal(reply)
	reply.ResultJson = result
	head = protowire.AppendVarint(protowire.AppendTag(head, resultField, protowire.BytesType), uint64(len(result)))
	return mem.BufferSlice{mem.SliceBuffer(head), mem.SliceBuffer(result)}, err
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	reply, ok := v.(*Reply)
	if !ok || data.Len() < largeResult {
		return c.CodecV2.Unmarshal(data, v)
	}
	var result, others []byte
	for rest := join(data); len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if number == resultField && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(rest)
			result, _ = protowire.ConsumeBytes(rest[tagSize:])
		} else {
			others = append(others, rest[:size]...)
		}
		rest = rest[size:]
	}
	err := proto.Unmarshal(others, reply)
	reply.ResultJson = result
	return err
}

// join is data.Materialize, without first filling the new memory with zeros.
func join(data mem.BufferSlice) []byte {
	parts := make([][]byte, len(data))
	for i, buffer := range data {
		parts[i] = buffer.ReadOnlyData()
	}
	return bytes.Join(parts, nil)
}

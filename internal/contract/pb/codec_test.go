package pb

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

func TestCodecAgreesWithProtobuf(t *testing.T) {
	want := &Reply{ResultJson: bytes.Repeat([]byte("x"), 2*largeResult), ExcludedTools: []string{"a"}, NoticesSent: 3}

	ours, err := Codec().Marshal(want)
	got := &Reply{}
	if err != nil || proto.Unmarshal(ours.Materialize(), got) != nil || !proto.Equal(got, want) {
		t.Errorf("protobuf cannot read what the codec wrote: %v", err)
	}

	theirs, _ := proto.Marshal(want)
	got = &Reply{}
	if err := Codec().Unmarshal(mem.BufferSlice{mem.SliceBuffer(theirs)}, got); err != nil || !proto.Equal(got, want) {
		t.Errorf("the codec cannot read what protobuf wrote: %v", err)
	}
	if Codec().Unmarshal(mem.BufferSlice{mem.SliceBuffer(theirs[:len(theirs)-20])}, got) == nil {
		t.Error("a truncated reply was accepted")
	}
}

func BenchmarkLargeReply(b *testing.B) {
	reply := &Reply{ResultJson: bytes.Repeat([]byte("x"), 8<<20)}
	for name, codec := range map[string]encoding.CodecV2{"ours": Codec(), "stock": encoding.GetCodecV2(grpcproto.Name)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sent, _ := codec.Marshal(reply)
				// gRPC receives a message in frames of 16 KiB.
				var frames mem.BufferSlice
				for _, buffer := range sent {
					for frame := range slices.Chunk(buffer.ReadOnlyData(), 16<<10) {
						frames = append(frames, mem.SliceBuffer(frame))
					}
				}
				if err := codec.Unmarshal(frames, &Reply{}); err != nil {
					b.Fatal(err)
				}
				sent.Free()
			}
		})
	}
}

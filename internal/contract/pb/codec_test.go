package pb

import (
	"bytes"
	"testing"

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

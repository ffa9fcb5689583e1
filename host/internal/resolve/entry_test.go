package resolve

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
)

func FuzzServerEntry(f *testing.F) {
	f.Add(`{"command":"x","args":["y"],"env":{"A":{"env":"B"}}}`)
	f.Add(`{"url":"https://birch.example/","oauth":true,"authOptions":{"scopes":["a"],"issuer":"i"},"headers":{"A":"b"}}`)
	f.Add(`{"type":"mine","options":null,"callTimeoutMs":1e99}`)
	f.Add(`{"command":"x","env":{"A":"b","C":{"env":"D","default":""},"E":8}}`)
	f.Fuzz(func(t *testing.T, entry string) {
		s, err := ParseEntry([]byte(entry))
		if err != nil || !s.IsServer() || s.Validate() != nil {
			return
		}
		// What add would save of it must read back, and be its own final form.
		s = s.WithPlan(s.Plan())
		saved := Marshal(s)
		again, err := ParseEntry(saved)
		again = again.WithPlan(again.Plan())
		if err != nil || !json.Valid(saved) || string(Marshal(again)) != string(saved) {
			t.Errorf("saved as %s, read back as %s, %v", saved, Marshal(again), err)
		}
	})
}

// A new field that Clone forgets would let one caller change what another sees.
func TestACloneSharesNoMemory(t *testing.T) {
	var entry Entry
	fields := reflect.ValueOf(&entry).Elem()
	for _, field := range fields.Fields() {
		switch field.Kind() {
		case reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		case reflect.Map:
			field.Set(reflect.MakeMap(field.Type()))
		case reflect.Pointer:
			field.Set(reflect.New(field.Type().Elem()))
		}
	}
	for about, field := range reflect.ValueOf(entry.Clone()).Fields() {
		refers := slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer}, field.Kind())
		if refers && field.Pointer() == fields.FieldByIndex(about.Index).Pointer() {
			t.Errorf("the clone shares %s", about.Name)
		}
	}
}

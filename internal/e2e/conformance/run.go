package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

const maxReplays = 4

var errBelowTheBar = errors.New("the suite did not pass")

// A tally holds the faults of each scenario that was played, on any wire.
type tally map[string][]string

// run plays the chosen scenarios, or all of them, and prints the tally.
func run(ctx context.Context, keep string, chosen []string) (err error) {
	dir := keep
	if keep != "" {
		err = os.Mkdir(keep, 0o700)
	} else if dir, err = os.MkdirTemp("", "conformance-"); err == nil {
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}
	s, err := newSuite(ctx, dir)
	if err != nil {
		return err
	}
	if slices.Equal(chosen, []string{"servers"}) {
		return runServers(ctx, s)
	}
	var servers error
	if len(chosen) == 0 {
		servers = runServers(ctx, s)
	}
	all, err := s.scenarios(ctx)
	if err != nil {
		return err
	}
	t := tally{}
	if len(chosen) == 0 {
		chosen = all
		for _, revision := range []string{"2025-11-25", "2026-07-28"} {
			if err := t.playRevision(ctx, s, revision, all); err != nil {
				return err
			}
		}
	}
	for _, name := range chosen {
		if !slices.Contains(all, name) {
			return fmt.Errorf("%s is not among the suite's scenarios: %s", name, strings.Join(all, ", "))
		}
		if _, played := t[name]; !played {
			if t[name], err = playAlone(ctx, s, name); err != nil {
				return err
			}
		}
	}
	return cmp.Or(t.report(all), servers)
}

// playRevision plays all that the suite has for one revision of the protocol.
func (t tally) playRevision(ctx context.Context, s *suite, revision string, all []string) error {
	musts, err := required(revision)
	if err != nil {
		return err
	}
	dir, err := s.play(ctx, "--requirements", revision)
	if err != nil {
		return err
	}
	met := 0
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(musts, all)))) {
		r, err := readResult(dir, name)
		must := slices.Contains(musts, name)
		if err == nil && r == nil && !must {
			continue
		}
		faults := cmp.Or(r, &result{}).faults()
		if err == nil && r != nil && r.onlyMistimed() {
			faults, err = playAlone(ctx, s, name, "--spec-version", revision)
		}
		if err != nil {
			return err
		}
		if must && len(faults) == 0 {
			met++
		}
		for i := range faults {
			faults[i] = revision + ": " + faults[i]
		}
		t[name] = append(t[name], faults...)
	}
	fmt.Printf("%s: %d of %d required scenarios passed\n", revision, met, len(musts))
	return nil
}

func playAlone(ctx context.Context, s *suite, name string, args ...string) ([]string, error) {
	for replays := 0; ; replays++ {
		fmt.Println("playing", name, "alone")
		dir, err := s.play(ctx, append([]string{"--scenario", name}, args...)...)
		if err != nil {
			return nil, err
		}
		r, err := readResult(dir, name)
		r = cmp.Or(r, &result{})
		if err != nil || !r.onlyMistimed() || replays == maxReplays {
			return r.faults(), err
		}
	}
}

func (t tally) report(all []string) error {
	var passed, failed, skipped int
	for _, name := range all {
		faults, played := t[name]
		switch {
		case !played:
			skipped++
			fmt.Println("skip", name)
		case len(faults) == 0:
			passed++
			fmt.Println("ok  ", name)
		default:
			failed++
			fmt.Printf("FAIL %s\n       %s\n", name, strings.Join(faults, "\n       "))
		}
	}
	fmt.Printf("conformance: %d passed, %d failed, %d skipped\n", passed, failed, skipped)
	if failed > 0 {
		return errBelowTheBar
	}
	return nil
}

//go:build interop

package interop

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

// npmRegistry serves the packages in node_modules on loopback, so that npx can really download them.
func npmRegistry(t *testing.T) *httptest.Server {
	var lock struct{ Packages map[string]json.RawMessage }
	data, err := os.ReadFile("package-lock.json")
	primetest.Check(t, err)
	primetest.Decode(t, data, &lock)

	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if dir, ok := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, ".tgz"), "/-/"); ok {
			if err := pack(w, dir); err != nil {
				t.Errorf("packing %s: %v", dir, err)
			}
			return
		}
		versions, latest := map[string]any{}, ""
		for dir := range lock.Packages {
			if !strings.HasSuffix(dir, "node_modules"+r.URL.Path) {
				continue
			}
			var manifest map[string]any
			if data, err := os.ReadFile(filepath.Join(dir, "package.json")); err == nil && json.Unmarshal(data, &manifest) == nil {
				manifest["dist"] = map[string]string{"tarball": "http://" + r.Host + "/-/" + dir + ".tgz"}
				latest = fmt.Sprint(manifest["version"])
				versions[latest] = manifest
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"name": r.URL.Path[1:], "versions": versions, "dist-tags": map[string]string{"latest": latest}})
	}))
	t.Cleanup(registry.Close)
	return registry
}

// pack writes the tarball of an installed package, without what no program runs.
func pack(w http.ResponseWriter, dir string) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
	defer zipped.Close()
	archive := tar.NewWriter(zipped)
	defer archive.Close()
	files := os.DirFS(dir)
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch ext := filepath.Ext(path); {
		case err != nil:
			return err
		case path == "node_modules":
			return fs.SkipDir
		case !entry.Type().IsRegular(), ext == ".map", ext == ".ts", ext == ".mts", ext == ".cts":
			return nil
		}
		data, err := fs.ReadFile(files, path)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: "package/" + path, Mode: 0o755, Size: int64(len(data))})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	})
}

// pythonIndex serves the wheels that "make interop" has downloaded, as PEP 503 says.
func pythonIndex(t *testing.T) *httptest.Server {
	dir := filepath.Join(primetest.Root(t), ".tools", "wheels")
	wheels, err := os.ReadDir(dir)
	if err != nil {
		t.Fatalf("%v; run make interop", err)
	}
	mux := http.NewServeMux()
	mux.Handle("/wheels/", http.StripPrefix("/wheels/", http.FileServer(http.Dir(dir))))
	mux.HandleFunc("/simple/{name}/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for _, wheel := range wheels {
			if strings.HasPrefix(strings.ToLower(wheel.Name()), strings.ReplaceAll(r.PathValue("name"), "-", "_")+"-") {
				fmt.Fprintf(w, `<a href="/wheels/%s">%[1]s</a>`, wheel.Name())
			}
		}
	})
	index := httptest.NewServer(mux)
	t.Cleanup(index.Close)
	return index
}

package plugins

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

const awsSecret = "not-a-real-aws-secret"

var sigV4Header = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=TESTKEYID/(\d{8}/eu-north-1/execute-api/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`)

// requireSigV4 works the signature out anew from what arrived, without the AWS SDK.
func requireSigV4(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		parts := sigV4Header.FindStringSubmatch(r.Header.Get("Authorization"))
		if parts == nil || parts[3] != sigV4(r, body, parts[1], parts[2]) {
			http.Error(w, "bad signature", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func sigV4(r *http.Request, body []byte, scope, signedHeaders string) string {
	headers := r.Header.Clone()
	headers.Set("Host", r.Host)
	canonical := fmt.Sprintf("%s\n%s\n%s\n", r.Method, r.URL.EscapedPath(), r.URL.Query().Encode())
	for name := range strings.SplitSeq(signedHeaders, ";") {
		canonical += name + ":" + headers.Get(name) + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", signedHeaders, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", headers.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))

	key := []byte("AWS4" + awsSecret)
	for _, step := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(step))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key)
}

func TestSigV4Example(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	w.Env["AWS_ACCESS_KEY_ID"], w.Env["AWS_SECRET_ACCESS_KEY"], w.Env["AWS_SESSION_TOKEN"] = "TESTKEYID", awsSecret, "a-session-token"
	w.Env["AWS_REGION"], w.Env["AWS_EC2_METADATA_DISABLED"] = "eu-north-1", "true"
	w.installExample("aws-sigv4", "--option", "service=execute-api")

	// The older era also has requests with no body.
	for _, era := range []testserver.Era{testserver.Modern, testserver.Legacy} {
		server := w.HTTP(testserver.Script{Era: era}, requireSigV4)
		name := string(era)
		w.MCP("add", name, "--url", server.URL+"?stage=prod&a=1", "--auth", "aws-sigv4", "--auth-option", "service=execute-api").OK()
		if token := w.Report(name).Headers["X-Amz-Security-Token"]; token != "a-session-token" {
			t.Errorf("%s: the session token is %q", era, token)
		}
		if era == testserver.Legacy {
			server.WantCount(http.MethodDelete, 1)
		}
	}

	w.Env["AWS_SECRET_ACCESS_KEY"] = "another-aws-secret"
	w.MCP("call", "modern", "echo").WantExit(4).WantStderr("rejected the AWS signature").WantNowhere("another-aws-secret")
	delete(w.Env, "AWS_SECRET_ACCESS_KEY")
	w.MCP("call", "modern", "echo").WantExit(4).WantStderr("AWS_SECRET_ACCESS_KEY")
}

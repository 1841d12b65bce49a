// Package environment hides the variables that pingcap/failpoint acts on as it is loaded: it would exit on a malformed
// one, or open a listener. Go runs this first, since that library must wait for net/http.
package environment

import "os"

func init() {
	for _, name := range []string{"GO_FAILPOINTS", "GO_FAILPOINTS_HTTP"} {
		_ = os.Unsetenv(name) // it fails only on a malformed name
	}
}

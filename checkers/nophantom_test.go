package checkers_test

import (
	"testing"

	"github.com/warren/warren/checkers"
)

func TestNothingIsAppliedThatWasNeverSentOrRolledBack(t *testing.T) {
	checkStories(t, checkers.NoPhantom, []story{
		{name: "sent and applied", history: "sent m1; owed m1; applied m1 biller"},
		{name: "a failed publish may still arrive", history: "sent m1; failed m1 connection-lost; applied m1 biller"},
		{name: "rolled back and never applied", history: "sent m1; rolled-back m1; delivered m1 biller; held m1 billing"},
		{name: "another message rolled back", history: "sent m1; sent m2; rolled-back m1; applied m2 biller"},
		{name: "never sent", history: "sent m1; applied m700 biller", want: "billing never-sent m700"},
		{name: "rollback before the effect", history: "sent m1; rolled-back m1; applied m1 biller", want: "billing rolled-back m1"},
		{name: "rollback after the effect", history: "sent m1; applied m1 biller; rolled-back m1", want: "billing rolled-back m1"},
		{name: "in a history cut short", cut: true, history: "applied m1 biller", want: "billing never-sent m1"},
		{
			name: "once for each group", want: "billing rolled-back m1; audit rolled-back m1",
			history: "sent m1 to=billing,audit; applied m1 auditor; applied m1 biller; applied m1 biller2; rolled-back m1",
		},
	})
}

// Package examples_test shows each way of testing your own code catch a bug, and pass once that is fixed.
package examples_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/scenarios/warrentest"
)

// checkThenAct charges twice if it dies between the charge and the record of it.
func checkThenAct(d *warrentest.Delivery) error {
	if _, seen, err := d.DB.Get("done/" + d.ID); seen || err != nil {
		return err
	}
	if err := d.Apply(); err != nil {
		return err
	}
	return d.DB.Put("done/"+d.ID, "")
}

func chargeOnce(d *warrentest.Delivery) error {
	return d.DB.Transact(func(tx *warrentest.Tx) error {
		if tx.Insert("done/"+d.ID, "") {
			tx.Apply()
		}
		return nil
	})
}

func TestCheckThenActChargesTwice(t *testing.T) {
	warrentest.Load("billing.yaml").Handle("billing", checkThenAct).Set("expect=[idempotent]").Check(t)
}

func TestOneTransactionChargesOnce(t *testing.T) {
	warrentest.Load("billing.yaml").Handle("billing", chargeOnce).Check(t)
}

func TestEveryChargeIsRecorded(t *testing.T) {
	warrentest.Load("billing.yaml").Handle("billing", chargeOnce).Property("recorded", func(h warrentest.History) error {
		for _, e := range h.Events {
			if _, found := h.Rows["done/"+e.Message]; e.Kind == "applied" && !found {
				return e.Errorf("%s is charged, and has no row", e.Message)
			}
		}
		return nil
	}).Check(t)
}

func TestOneTransactionChargesOnceInAnySetUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := warrentest.Scenarios("billing").Draw(t, "scenario").Handle("billing", chargeOnce)
		s.With(s.FaultPlans().Draw(t, "plan")).Check(t)
	})
}

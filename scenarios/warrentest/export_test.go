package warrentest

import "testing"

// ExploreProgram is CheckProgram that fails no test.
func (s Scenario) ExploreProgram(t *testing.T, program Program) (Result, error) {
	result, err := s.exploreProgram(t, program)
	if err != nil {
		return Result{}, err
	}
	return resultOf(result), nil
}

package summary

import (
	"errors"
	"fmt"

	"github.com/ctperf/ctperf/report"
)

// Verdict returns the status of a run that has not failed, and the gravest
// check that it did not pass, if any.
func Verdict(r *report.Report) (report.Status, error) {
	if v := r.Verification; v.MismatchCount > 0 {
		return report.StatusVerifyFailed, fmt.Errorf("verification failed, first at %v", v.Mismatches[0])
	}
	if err := r.PathCheck.Err(); err != nil {
		return report.StatusPathFailed, err
	}
	if err := r.Budgets.Err(); err != nil {
		return report.StatusBudgetFailed, err
	}
	if len(r.Suspects) > 0 {
		return report.StatusFaulty, fmt.Errorf("the cluster is faulty: %s", r.Suspects[0].Message)
	} else if r.Verdict == report.Faulty {
		return report.StatusFaulty, errors.New("the cluster is faulty: it is evenly slow")
	}
	return report.StatusOK, nil
}

package sizing

import (
	"cmp"

	"github.com/ctperf/ctperf/patterns/model"
)

// A Share is one group's part of the cache.
type Share struct {
	model.Group
	// PageBytes is one rank's page in one layer. It is zero with no page size.
	PageBytes int64
	// CacheBytes is one copy for all requests. It is zero with no input length.
	CacheBytes int64
}

// SizeGroups finds each group's share, as far as the deployment is set.
func SizeGroups(m model.Model, d Deployment) (Sizes, error) {
	m, err := deployed(m, d)
	if err != nil {
		return Sizes{}, err
	}
	s := Sizes{Model: m, Deployment: d}
	err = s.addShares()
	return s, err
}

// addShares sets Shares, and CacheBytes to their sum.
func (s *Sizes) addShares() error {
	for _, g := range s.Model.Cache() {
		share := Share{Group: g}
		var pageErr, cacheErr, sumErr error
		if s.PageSize > 0 {
			share.PageBytes, pageErr = s.pageBytes(g)
		}
		if s.ISL > 0 {
			headBytes := int64(g.Entries(g.OldestKept(s.ISL), s.ISL))*g.EntryBytes(s.Model.ElementSize) + g.StateBytes
			share.CacheBytes, cacheErr = Product(headBytes, int64(g.Heads), int64(len(g.Layers)), int64(s.Requests))
		}
		s.CacheBytes, sumErr = sum(s.CacheBytes, share.CacheBytes)
		if err := cmp.Or(pageErr, cacheErr, sumErr); err != nil {
			return err
		}
		s.Shares = append(s.Shares, share)
	}
	return nil
}

// amounts are the bytes of some groups, in all and on one tensor-parallel rank.
type amounts struct{ token, state, rankToken, rankState, cache int64 }

func (s Sizes) amountsOf(shares ...Share) (a amounts) {
	for _, share := range shares {
		onRank := share.OnRank(s.TP)
		a.token += share.TokenBytes(s.Model.ElementSize)
		a.state += share.TotalStateBytes()
		a.rankToken += onRank.TokenBytes(s.Model.ElementSize)
		a.rankState += onRank.TotalStateBytes()
		a.cache += share.CacheBytes
	}
	return a
}

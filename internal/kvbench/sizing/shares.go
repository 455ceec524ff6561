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
type amounts struct{ token, state, rankToken, rankState, cache, rankCache int64 }

func (s Sizes) amountsOf(shares ...Share) (a amounts) {
	for _, share := range shares {
		part := share.OnRank(s.TP)
		whole, onRank := s.modelOf(share.Group), s.modelOf(part)
		a.token += whole.BytesPerToken()
		a.state += whole.StateBytes()
		a.rankToken += onRank.BytesPerToken()
		a.rankState += onRank.StateBytes()
		a.cache += share.CacheBytes
		a.rankCache += share.CacheBytes / int64(share.Heads) * int64(part.Heads)
	}
	return a
}

// modelOf returns the model with only that group.
func (s Sizes) modelOf(g model.Group) model.Model {
	s.Model.Groups = []model.Group{g}
	return s.Model
}

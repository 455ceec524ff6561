package sizing

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/patterns/model"
)

// Sizes are the figures of one model in one deployment.
type Sizes struct {
	// Model has the deployment's element size.
	Model model.Model
	Deployment
	// Shares follow the model's groups.
	Shares []Share
	// IOBytes is one rank's page: of the main group in one layer, or of all groups in a stage.
	IOBytes int64
	// CacheBytes is one copy of the cache and the states of all requests, and Batch
	// the I/Os that it takes. Both are zero from SizeIO.
	CacheBytes, Batch int64
}

var errTooLarge = errors.New("the sizes pass 8 EiB; check the ISL, the requests and the page size")

// Product multiplies numbers that are not negative, and refuses to overflow.
func Product(factors ...int64) (int64, error) {
	product := int64(1)
	for _, factor := range factors {
		if factor == 0 {
			return 0, nil
		}
		if factor > math.MaxInt64/product {
			return 0, errTooLarge
		}
		product *= factor
	}
	return product, nil
}

func ceilDiv(a, b int64) int64 { return (a-1)/b + 1 }

func sum(a, b int64) (int64, error) {
	if a > math.MaxInt64-b {
		return 0, errTooLarge
	}
	return a + b, nil
}

// A Sizer computes the figures of one command.
type Sizer struct {
	// Lacks names all that Size needs of a deployment and does not find.
	Lacks func(Deployment) error
	Size  func(model.Model, Deployment) (Sizes, error)
}

// The sizers of one I/O, of a batch of them, and of a cache's groups.
var (
	ForIO     = Sizer{lacksForIO, SizeIO}
	ForBatch  = Sizer{lacksForBatch, SizeBatch}
	ForGroups = Sizer{func(Deployment) error { return nil }, SizeGroups}
)

func lacksForIO(d Deployment) error {
	return errors.Join(
		d.lacks(d.PageSize == 0, "the page size", "--page-size", "system.page_size"),
		d.lacks(d.Access == "", "the access pattern", "--access-pattern", "system.access_pattern"))
}

func lacksForBatch(d Deployment) error {
	return errors.Join(lacksForIO(d), d.lacks(d.ISL == 0, "the input length", "--isl", "runtime.isl"))
}

func (d Deployment) lacks(unset bool, what, flag, key string) error {
	if !unset {
		return nil
	}
	return d.InFile(fmt.Errorf("%s is not set; give %s, or %s in a --model-config", what, flag, key))
}

// SizeIO finds the I/O size, which does not depend on the requests.
func SizeIO(m model.Model, d Deployment) (Sizes, error) {
	if err := lacksForIO(d); err != nil {
		return Sizes{}, err
	}
	m, err := deployed(m, d)
	if err != nil {
		return Sizes{}, err
	}
	s := Sizes{Model: m, Deployment: d}
	if d.Access == Block {
		s.IOBytes, err = s.largestBlock()
	} else {
		s.IOBytes, err = s.pageBytes(m.MainGroup())
	}
	return s, err
}

// deployed returns the model at the deployment's precision, if its TP is possible.
func deployed(m model.Model, d Deployment) (model.Model, error) {
	m.ElementSize = cmp.Or(d.Precision.Bytes(), m.ElementSize)
	return m, m.CheckTP(d.TP)
}

// pageBytes is one rank's page of a group in one layer. A group with no entries
// has its state for a page.
func (s Sizes) pageBytes(g model.Group) (int64, error) {
	heads := int64(g.OnRank(s.TP).Heads)
	if !s.isPaged(g) {
		return Product(heads, g.StateBytes)
	}
	return Product(heads, g.EntryBytes(s.Model.ElementSize), ceilDiv(int64(s.PageSize), int64(max(1, g.Compression))))
}

func (s Sizes) isPaged(g model.Group) bool { return g.EntryBytes(s.Model.ElementSize) > 0 }

// largestBlock is a page of all the layers of the fullest stage. The last stage
// has the MTP layers. States are no part of a page, unless the model has nothing else.
func (s Sizes) largestBlock() (int64, error) {
	perStage := int(ceilDiv(int64(s.Model.Layers), int64(s.PP)))
	stages := make([]int64, ceilDiv(int64(s.Model.Layers), int64(perStage)))
	paged := s.isPaged(s.Model.MainGroup())
	for _, g := range s.Model.Cache() {
		if s.isPaged(g) != paged {
			continue
		}
		page, err := s.pageBytes(g)
		if err != nil {
			return 0, err
		}
		for _, layer := range g.Layers {
			stage := min(layer/perStage, len(stages)-1)
			stages[stage], err = sum(stages[stage], page)
			if err != nil {
				return 0, err
			}
		}
	}
	return slices.Max(stages), nil
}

// SizeBatch finds the I/O size, and how many I/Os the requests take.
func SizeBatch(m model.Model, d Deployment) (Sizes, error) {
	if err := lacksForBatch(d); err != nil {
		return Sizes{}, err
	}
	s, err := SizeIO(m, d)
	if err != nil {
		return Sizes{}, err
	}
	if err := s.addShares(); err != nil {
		return Sizes{}, err
	}
	if s.CacheBytes == 0 {
		return Sizes{}, fmt.Errorf("%d tokens do not complete one compressed entry, so there is nothing to move; give a larger --isl", d.ISL)
	}
	s.Batch = ceilDiv(s.CacheBytes, s.IOBytes)
	return s, nil
}

// Notices say where the sizes are well defined, but not what an engine would do.
func (s Sizes) Notices() (notices []string) {
	if s.IOBytes == 0 {
		return nil
	}
	if s.PP > s.Model.Layers {
		notices = append(notices, s.InFile(fmt.Errorf("PP %d is more than the model's %d layers; the sizes are for a stage with one", s.PP, s.Model.Layers)).Error())
	}
	const consequence = "; a batch moves the whole cache in I/Os of that size. kvcache --groups shows each group's own"
	switch {
	case s.Access == Layer && s.pagesDiffer():
		notices = append(notices, fmt.Sprintf("this model's groups differ in their pages, and the I/O size is that of %.64q", s.Model.MainGroup().Name)+consequence)
	case s.Model.StateBytes() > 0 && s.Model.BytesPerToken() > 0:
		notices = append(notices, "the I/O size is a page, which leaves out this model's states"+consequence)
	}
	return notices
}

func (s Sizes) pagesDiffer() bool {
	return slices.ContainsFunc(s.Model.Cache(), func(g model.Group) bool {
		page, err := s.pageBytes(g)
		return err != nil || page != s.IOBytes
	})
}

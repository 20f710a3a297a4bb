package knowledge

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"

	"github.com/memward/memward/internal/workspace"
)

// Hits counts the questions whose first answer, or one of whose first five, changed a file that the true fix changed.
type Hits struct {
	Method  string `json:"method"`
	AtFirst int    `json:"hits_at_1"`
	AtFifth int    `json:"hits_at_5"`
}

// Evaluation is how well one history's crashes are matched with earlier ones.
type Evaluation struct {
	Repository string `json:"repository"`
	Questions  int    `json:"queries"`
	// Answerable counts those for which any earlier fix would be a hit.
	Answerable int    `json:"answerable"`
	Methods    []Hits `json:"methods"`
}

// Plus keeps the first one's name.
func (e Evaluation) Plus(other Evaluation) Evaluation {
	sums := slices.Clone(other.Methods)
	for i, m := range e.Methods {
		sums[i].AtFirst, sums[i].AtFifth = sums[i].AtFirst+m.AtFirst, sums[i].AtFifth+m.AtFifth
	}
	return Evaluation{e.Repository, e.Questions + other.Questions, e.Answerable + other.Answerable, sums}
}

// method chooses among the records before a question, by their indexes.
type method struct {
	name   string
	choose func(question []frame, earlier [][]frame) (scores []float64)
}

const answers = 5

// Evaluate replays a history into a base, which has to be empty. Each trace of three frames or more asks, by its frames
// alone, before its own commit is learned.
func (b Base) Evaluate(ctx context.Context, repository string) (Evaluation, error) {
	const fewestFrames = 3
	repository, _ = filepath.Abs(repository) // the current directory is known
	e := Evaluation{Repository: repository}
	head, err := headOf(ctx, repository)
	if err != nil {
		return e, err
	}
	commits, err := readHistory(ctx, repository, head, "")
	for _, m := range append(plainMethods(), method{name: "memward"}) {
		e.Methods = append(e.Methods, Hits{Method: m.name})
	}
	var earlier [][]frame
	for i := 0; i < len(commits) && err == nil; i++ {
		b.Progress(i, len(commits))
		frames := framesOf(commits[i].reports...)
		if len(frames) >= fewestFrames && i > 0 {
			err = b.score(ctx, &e, commits[:i+1], frames, earlier)
		}
		if earlier = append(earlier, frames); err == nil {
			_, err = b.Learn(ctx, workspace.Origin{Name: repository, Records: []workspace.Known{commits[i].record(Tags{})}})
		}
	}
	return e, err
}

// score asks the question of the last commit.
func (b Base) score(ctx context.Context, e *Evaluation, commits []*commit, frames []frame, earlier [][]frame) error {
	isHit := func(files []string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(commits[len(earlier)].Files, file) })
	}
	count := func(hits *Hits, fixes [][]string) {
		if at := slices.IndexFunc(fixes, isHit); at >= 0 {
			hits.AtFirst, hits.AtFifth = hits.AtFirst+1-min(at, 1), hits.AtFifth+1
		}
	}
	if e.Questions++; slices.ContainsFunc(commits[:len(earlier)], func(c *commit) bool { return isHit(c.Files) }) {
		e.Answerable++
	}
	for i, m := range plainMethods() {
		scores, order := m.choose(frames, earlier), []int(nil)
		for at := range slices.Backward(scores) {
			if scores[at] > 0 {
				order = append(order, at)
			}
		}
		slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(scores[y], scores[x]) })
		var fixes [][]string
		for _, at := range order[:min(len(order), answers)] {
			fixes = append(fixes, commits[at].Files)
		}
		count(&e.Methods[i], fixes)
	}
	q, err := b.ask(ctx, frames)
	if err != nil {
		return err
	}
	found, err := b.gather(ctx, q)
	var fixes [][]string
	for _, c := range q.rank(found, answers) {
		fixes = append(fixes, c.Files)
	}
	count(&e.Methods[len(e.Methods)-1], fixes)
	return err
}

// plainMethods are what the measure has to beat.
func plainMethods() []method {
	each := func(score func(question, record []frame) float64) func([]frame, [][]frame) []float64 {
		return func(question []frame, earlier [][]frame) (scores []float64) {
			for _, record := range earlier {
				scores = append(scores, score(question, record))
			}
			return scores
		}
	}
	return []method{
		{"same top three frames", each(func(question, record []frame) float64 {
			return map[bool]float64{true: 1}[slices.EqualFunc(question[:3], record[:min(3, len(record))], func(a, b frame) bool { return a.Function == b.Function })]
		})},
		{"most recent fixes", each(func(_, _ []frame) float64 { return 1 })},
		{"TF-IDF over frames", tfidf(func(f frame) []string { return []string{f.Function} })},
		{"the same, with words", tfidf(func(f frame) []string { return append(wordsOf(f.Function), " "+f.Function) })},
	}
}

func tfidf(termsOf func(frame) []string) func([]frame, [][]frame) []float64 {
	return func(question []frame, earlier [][]frame) (scores []float64) {
		vectors, records := []vector(nil), map[string]float64{}
		for _, frames := range append(slices.Clip(earlier), question) {
			v := vector{}
			for _, f := range frames {
				for _, term := range termsOf(f) {
					if v[term]++; v[term] == 1 {
						records[term]++
					}
				}
			}
			vectors = append(vectors, v)
		}
		for _, v := range vectors {
			for term, count := range v {
				v[term] = (1 + math.Log(count)) * math.Log(float64(len(vectors)+1)/records[term])
			}
		}
		for _, v := range vectors[:len(earlier)] {
			var product float64
			for term, weight := range vectors[len(earlier)] {
				product += weight * v[term]
			}
			// Sums differ in their last digits from run to run.
			scores = append(scores, math.Round(1e9*product/max(v.length(""), 1e-9)))
		}
		return scores
	}
}

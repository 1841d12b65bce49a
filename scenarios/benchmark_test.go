package scenarios

import "testing"

// BenchmarkSeed is for profiling. The figures to report come from make bench.
func BenchmarkSeed(b *testing.B) {
	loaded, err := Load(Selection{Arguments: []string{"bench"}})
	if err != nil {
		b.Fatal(err)
	}
	for _, s := range loaded {
		b.Run(s.Name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustRun(b, s, Options{Seeds: 1})
			}
		})
	}
}

package page

func checkReplay(p tab) {
	p.screenshot("replay")
	p.shows("#verdict", "took 2.00x as long as in this run (10.0 ms against 5.00 ms on average)", "25.0% of the recorded task time")
	p.shows("#replay", "all 14.0 ms 2.00 ms 1.50 ms 10.0 ms 2.40 5.00 ms 4.80 2.00x rank 1 17.0 ms", hostile+", 1 to 0 17.0 ms 3.00 ms 1.00 ms 12.0 ms 2.00 2.00 ms 12.0 6.00x request_1")
	p.shows("#patterns", "Recorded ratio", "12.0 ms 6.00")
	if made := evaluate[int](p, `document.querySelectorAll("img, b").length`); made != 0 {
		p.Errorf("names made %d elements", made)
	}
}

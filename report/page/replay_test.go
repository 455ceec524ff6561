package page

func checkReplay(p tab) {
	p.screenshot("replay")
	p.shows("#verdict", "took 2.00x as long as in this run (10.0 ms against 5.00 ms on average)", "25.0% of the recorded task time")
	p.shows("#replay", "Mean of 2 14.0 ms 2.00 ms 1.50 ms 10.0 ms 5.00 ms 2.00x "+hostile+" 17.0 ms 3.00 ms 1.00 ms 12.0 ms 2.00 ms 6.00x request_1")
	p.shows("#patterns", "Recorded ratio", "12.0 ms 6.00")
	if made := evaluate[int](p, `document.querySelectorAll("img, b").length`); made != 0 {
		p.Errorf("names made %d elements", made)
	}
}

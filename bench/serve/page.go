package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/memward/memward/internal/web/browser"
)

const rounds = 5

// filterTimes types into the search, and gives the milliseconds until each new list is laid out.
const filterTimes = `['s', 'st', 'step_1', 'step_12', 'free', 'leak part_3', '-leak', 'nothing', ''].map(text => {
	const search = document.querySelector('input[type=search]'), began = performance.now();
	search.value = text;
	search.dispatchEvent(new Event('input'));
	document.body.getBoundingClientRect();
	return performance.now() - began;
})`

// measure times the page until it shows the first finding's source, and then its filter.
func measure(tab context.Context, name, url string) error {
	var loads, filters []float64
	for range rounds {
		if err := chromedp.Do(tab, chromedp.Navigate("about:blank")); err != nil {
			return err
		}
		began := time.Now()
		if err := chromedp.Do(tab, chromedp.Navigate(url)); err != nil {
			return err
		}
		if err := browser.Await(tab, "document.querySelector('.line')"); err != nil {
			return err
		}
		loads = append(loads, float64(time.Since(began).Milliseconds()))
		some, err := chromedp.Run(tab, chromedp.Evaluate[[]float64](filterTimes))
		if err != nil {
			return err
		}
		filters = append(filters, some...)
	}
	slices.Sort(loads)
	slices.Sort(filters)
	tally, err := chromedp.Run(tab, chromedp.Evaluate[string]("document.getElementById('tally').textContent"))
	fmt.Printf("%-6s  %s  load: median %.0f ms, most %.0f ms  filter: median %.0f ms, most %.0f ms\n",
		name, tally, loads[len(loads)/2], slices.Max(loads), filters[len(filters)/2], slices.Max(filters))
	return err
}

func screenshot(tab context.Context, url, theme, path string) error {
	setTheme := chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.documentElement.dataset.theme = %q", theme))
	if err := chromedp.Do(tab, chromedp.Navigate(url), setTheme); err != nil {
		return err
	}
	if err := browser.Await(tab, "document.querySelector('main > :not([hidden]) :is(.line, .figures, .empty)')"); err != nil {
		return err
	}
	picture, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(path, picture, 0o666)
}

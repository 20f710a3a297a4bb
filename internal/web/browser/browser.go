// Package browser starts a headless Chromium, for the dashboard's tests and benchmark.
package browser

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/chromedp/chromedp"
)

// Open gives a tab of a new browser, which is found on PATH.
func Open(ctx context.Context) (tab context.Context, quit func(), err error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(allocator)
	quit = func() { closeTab(); release() }
	if err := chromedp.Do(tab, chromedp.EmulateViewport(1440, 900)); err != nil {
		quit()
		return nil, nil, fmt.Errorf("cannot start Chromium: %w\n  Install it: sudo apt install chromium", err)
	}
	return tab, quit, nil
}

// Await waits until a JavaScript expression holds.
func Await(tab context.Context, condition string) error {
	for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(10 * time.Millisecond) {
		if holds, err := chromedp.Run(tab, chromedp.Evaluate[bool]("Boolean("+condition+")")); holds || err != nil {
			return err
		}
	}
	return fmt.Errorf("the page never had: %s", condition)
}

package page_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
)

// browser is shared by the tests, and nil if none is installed.
var browser context.Context

func TestMain(m *testing.M) {
	if err := withBrowser(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBrowser(m *testing.M) error {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1440, 900), chromedp.DisableGPU,
			chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
			// The page needs no network, so the browser gets none.
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0))
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		defer release()
		var quit context.CancelFunc
		browser, quit = chromedp.NewContext(allocator)
		defer quit()
		if err := chromedp.Do(browser); err != nil {
			return fmt.Errorf("start %s: %w", path, err)
		}
		break
	}
	m.Run()
	return nil
}

// tab shows one page. An exception in its script fails the test.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func open(t testing.TB, dir, fragment string) tab {
	t.Helper()
	return openAt(t, dir, fragment, 1440, 900)
}

func openAt(t testing.TB, dir, fragment string, width, height int64) tab {
	t.Helper()
	if browser == nil && os.Getenv("CI") == "" {
		t.Skip("no chromium on PATH")
	} else if browser == nil {
		t.Fatal("no chromium on PATH")
	}
	var mu sync.Mutex
	var thrown []string
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		if exception, ok := event.(*runtime.EventExceptionThrown); ok {
			mu.Lock()
			defer mu.Unlock()
			thrown = append(thrown, exception.ExceptionDetails.Exception.Description)
		}
	}))
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(func() {
		closeTab()
		cancel()
		mu.Lock()
		defer mu.Unlock()
		for _, exception := range thrown {
			t.Errorf("the page threw %s", exception)
		}
	})
	address := url.URL{Scheme: "file", Path: filepath.Join(dir, "index.html")}
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(width, height), chromedp.Navigate(address.String()+fragment))
	b.await(`document.getElementById("main").ariaBusy === "false"`)
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func eval[T any](b tab, script string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b tab) await(condition string) {
	b.t.Helper()
	eval[bool](b, `new Promise((done) => { const look = () => (%s) ? done(true) : setTimeout(look, 5); look(); })`, condition)
}

func (b tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) click(selector string) {
	b.t.Helper()
	box := b.box(selector)
	b.do(chromedp.MouseClickXY(box.X+box.Width/2, box.Y+box.Height/2))
}

// navigate does what changes the address, and returns once the page shows what that names.
func (b tab) navigate(action func()) {
	b.t.Helper()
	eval[bool](b, `window.moved = false, addEventListener("hashchange", () => moved = true, {once: true}), true`)
	action()
	b.await(`moved && document.getElementById("main").ariaBusy === "false"`)
}

func (b tab) back() {
	b.t.Helper()
	b.navigate(func() { eval[bool](b, `history.back(), true`) })
}

// inSight requires that an element is there, and that nothing clips or covers its corners.
func (b tab) inSight(selector string) {
	b.t.Helper()
	if !eval[bool](b, `((e) => {
		const r = e?.getBoundingClientRect();
		return !!e && [r.left + 4, r.right - 4].every((x) => [r.top + 3, r.bottom - 3].every((y) => e.contains(document.elementFromPoint(x, y))));
	})(document.querySelector(%q))`, selector) {
		b.t.Errorf("%s is not in sight", selector)
	}
}

type rectangle struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func (b tab) box(selector string) rectangle {
	b.t.Helper()
	return eval[rectangle](b, `document.querySelector(%q).getBoundingClientRect().toJSON()`, selector)
}

// shows requires the texts of the visible elements that a selector finds.
func (b tab) shows(selector string, want ...string) {
	b.t.Helper()
	got := eval[[]string](b, `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.textContent)`, selector)
	if diff := cmp.Diff(append([]string{}, want...), got); diff != "" {
		b.t.Errorf("%s: -want +got:\n%s", selector, diff)
	}
}

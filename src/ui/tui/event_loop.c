#include "ui/tui/event_loop.h"

#include "kernel/clock.h"

bool browser_poll_live(Browser *browser, bool is_frozen)
{
    const BrowserOptions *options = &browser->options;
    if (!options->live)
        return false;
    const MeasurementState state =
        is_frozen ? live_profile_skip(options->live) : live_profile_update(options->live);
    const u64 now = clock_now(CLOCK_MONOTONIC);
    browser->is_over |= state == MEASUREMENT_INTERRUPTED;
    if (browser->has_ended || browser->is_over)
        return false;
    browser->has_ended = state != MEASUREMENT_RUNNING;
    if (is_frozen || (now < browser->refresh_at && !browser->has_ended))
        return browser->has_ended;
    browser->shown.profile =
        live_profile_refresh(options->live, !options->zeroes || browser->has_ended);
    browser_rebuild(browser);
    browser->refresh_at =
        now + (histogram_view_table(&browser->shown) ? options->refresh_ns
                                                     : MIN(options->refresh_ns, FIRST_REFRESH));
    return true;
}

Key browser_wait_for_key(Browser *browser, bool is_frozen)
{
    browser->is_over |= browser->options.terminal && browser->options.terminal->changed_input;
    while (!browser->is_over) {
        const Key key = screen_read_key(browser->screen, browser->options.live ? LIVE_POLL_MS : -1);
        browser->is_over |= key == PRESS_HANG_UP;
        if (key != PRESS_TIME_UP)
            return key;
        if (browser_poll_live(browser, is_frozen))
            return PRESS_NONE;
    }
    return PRESS_ESCAPE;
}

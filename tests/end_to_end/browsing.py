"""Using the site in a real browser. Each action returns once the site has answered it."""

from playwright.sync_api import expect

from tests.harness.services import eventually

expect.set_options(timeout=20_000)

# Playwright doesn't wait for htmx, and can miss a form's navigation on a busy machine. The next
# click would then land on the old page and cancel the request.
_MARK_ON_LEAVING = """element => {
    const page = document.documentElement;
    const staysHere = element.hash && element.pathname === location.pathname;
    const mark = event => page.toggleAttribute("data-leaving", !event.defaultPrevented);
    page.removeAttribute("data-leaving");
    if (!staysHere) addEventListener(element.href ? "click" : "submit", mark, {once: true});
}"""
_UNFINISHED = "[data-leaving], .htmx-request, .htmx-settling"
_FILE_TRANSFER = """([name, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], name));
    return transfer;
}"""


def click(element):
    """Click a link or a button, and wait for the page, part of a page or download that follows."""
    page, downloads = element.page, []

    def note(download):
        downloads.append(download)

    page.on("download", note)
    element.evaluate(_MARK_ON_LEAVING)
    element.click()
    eventually(lambda: downloads or not page.locator(_UNFINISHED).count(), 120)
    page.remove_listener("download", note)
    page.wait_for_load_state()


def press(page, name):
    click(page.get_by_role("button", name=name, exact=True))


def confirm(page):
    """Accept the plan that a confirmation page shows."""
    click(page.locator("#confirm"))


def follow(page, name):
    click(page.get_by_role("link", name=name, exact=True))


def go(page, *links):
    """Follow one link after another. Of several links with one name, the last is taken."""
    for name in links:
        click(page.get_by_role("link", name=name, exact=True).last)


def fetch(page, name):
    """Follow a link to a download, and return the file's content."""
    with page.expect_download() as download:
        follow(page, name)
    return download.value.path().read_bytes()


def fill(page, **fields):
    for name, value in fields.items():
        field = page.locator(f"[name={name}]:visible")
        is_choice = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(value) if is_choice else field.fill(value)


def unfold(page, name):
    page.locator("summary").get_by_text(name, exact=True).click()


def drop(page, name, content):
    transfer = page.evaluate_handle(_FILE_TRANSFER, [name, content])
    page.dispatch_event(".dropzone", "drop", {"dataTransfer": transfer})


def sign_in(page, site, name, password):
    page.goto(site.url + "/accounts/login/")
    page.fill("[name=login]", name)
    page.fill("[name=password]", password)
    press(page, "Sign in")


def sign_up(page, site, name):
    page.goto(site.url + "/accounts/signup/")
    fill(page, username=name, email=f"{name}@example.org")
    fill(page, password1="a long mushroom", password2="a long mushroom")
    press(page, "Sign up")
    return page

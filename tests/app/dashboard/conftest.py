from support.browser import browser, page, shared_chromium, site

__all__ = ["browser", "page", "shared_chromium", "site"]

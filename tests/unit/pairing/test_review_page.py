"""The review page of mnzh pair, in a browser."""

from playwright.sync_api import expect

from fairseq_xlm_mnzh.pairing.finding import Pair, PairingResult
from fairseq_xlm_mnzh.pairing.reading import LocatedSentence
from fairseq_xlm_mnzh.pairing.writing import review_page, table_lines
from serving import browser_page


def test_any_pair_can_be_rejected_on_any_page(tmp_path):
    def pair(number):
        sides = ([LocatedSentence(f"{word} {number}", "a.txt", f"line {number}")] for word in ("Мөр", "行"))
        return Pair(*sides, 0.5 if number == 300 else 0.997)

    found = PairingResult([[*map(pair, range(450)), Pair([LocatedSentence("Ганц", "a.txt", "line 450")], [])]])
    lines = table_lines(found, ["mn", "zh"])
    (tmp_path / "review.html").write_text(review_page(found, lines, "p.tsv", []), encoding="utf-8")
    with browser_page() as page:
        page.goto((tmp_path / "review.html").as_uri())
        page.get_by_label("keep").first.uncheck()
        page.get_by_role("button", name="Next").click()
        page.get_by_role("button", name="Next").click()
        page.get_by_label("keep").last.uncheck()
        page.get_by_label("Only yellow and blue").check()
        expect(page.locator("div[lang=mn]")).to_have_text(["Мөр 299", "Мөр 300", "Мөр 301", "Мөр 449", "Ганц"])
        expect(page.get_by_label("keep").last).not_to_be_checked()
        with page.expect_download() as download:
            page.click("#save")
        assert download.value.path().read_text(encoding="utf-8").splitlines() == [lines[0], *lines[2:-1]]

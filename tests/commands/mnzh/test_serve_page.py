"""The page of mnzh serve, in a browser."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

import toy
from fairseq_xlm_mnzh import Translator, convert
from fairseq_xlm_mnzh.formats.documents.document import Reason
from fairseq_xlm_mnzh.server.app import PAGE
from serving import browser_page, docx_of, served

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
WEATHER, LIGHT = "Маргааш цаг агаар ямар байх вэ?", "Гэрлийг унтраа."


@pytest.fixture(scope="module")
def address(model_folder, tmp_path_factory):
    names = [("ᠬᠥᠬᠡᠬᠣᠲᠠ", "呼和浩特"), ("ᠪᠤᠭᠤᠲᠤ", "<i>包头(市")]
    glossary = toy.write_pairs(tmp_path_factory.mktemp("serving") / "names.tsv", names)
    with served("--model", model_folder, "--glossary", glossary, "--max-characters", 300) as found:
        yield found


@pytest.fixture(scope="module")
def shipped():
    with served() as found:
        yield found


@pytest.fixture(scope="module")
def translate():
    return Translator.load().translate


def type_anew(page, text):
    page.locator("#input").press("Control+a")
    page.keyboard.type(text)


def drop(page, files):
    script = """files => { const data = new DataTransfer();
        for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name)); return data }"""
    dropped = page.evaluate_handle(script, [[name, list(content)] for name, content in files.items()])
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path()


def test_the_page_sets_traditional_script_vertically_swaps_and_marks_terms(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en") as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        given, output = page.locator("#input"), page.locator("#output")
        expect(page.locator("#summary")).to_have_text("A <b>toy</b>.")
        given.fill(mongolian)
        expect(output).to_have_text(chinese)
        expect(given).to_have_css("writing-mode", "vertical-lr")
        expect(output).to_have_css("writing-mode", "horizontal-tb")
        page.get_by_label("Swap the languages").click()
        expect(given).to_have_value(chinese)
        expect(output).to_contain_text(mongolian[:3])
        expect(given).to_have_css("writing-mode", "horizontal-tb")
        expect(output).to_have_css("writing-mode", "vertical-lr")
        assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]

        page.get_by_role("button", name="中文").click()
        given.fill(f"呼和浩特{chinese}")
        page.get_by_role("button", name="翻译").click()
        expect(output.locator("mark")).to_have_text("ᠬᠥᠬᠡᠬᠣᠲᠠ")
        assert all(url.startswith(address) for url in asked)


def test_the_page_keeps_markup_as_text_and_says_what_is_wrong(corpus, address):
    with browser_page(locale="zh-CN") as page:
        page.goto(address)
        given, output = page.locator("#input"), page.locator("#output")
        expect(page.locator("#count")).to_have_text("0 / 300")
        given.fill(f"ᠪᠤᠭᠤᠲᠤ {corpus.train[0][0]} {MARKUP}")
        expect(output).to_contain_text(MARKUP)
        expect(output.locator(":not(.part)")).to_have_text(["<i>包头(市"])
        given.fill("сайн байна уу")
        expect(page.locator("#converted")).to_contain_text("经过机器转换")
        expect(page.locator("#converted")).to_be_visible()
        expect(given).to_have_css("writing-mode", "horizontal-tb")
        given.fill("а" * 301)
        expect(page.locator("#message")).to_contain_text("文本太长")


def test_the_page_follows_the_script_and_never_loses_typed_text(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en", viewport={"width": 360, "height": 640}) as page:
        sent = []
        page.on("request", lambda request: sent.append(request.post_data) if request.method == "POST" else None)
        page.goto(address)
        given, output, message = page.locator("#input"), page.locator("#output"), page.locator("#message")
        expect(page.locator("#target")).to_have_value("zh")
        expect(page.locator("#copy")).to_be_disabled()
        given.focus()
        keyboard = page.context.new_cdp_session(page)
        keyboard.send("Input.imeSetComposition", {"text": "shan shui", "selectionStart": 9, "selectionEnd": 9})
        page.wait_for_timeout(900)
        assert not sent
        keyboard.send("Input.insertText", {"text": chinese})
        expect(page.locator("#target")).to_have_value("mn")
        expect(output).to_have_text(mongolian)

        page.route("**/translate", lambda route: route.fulfill(status=500, json={"error": "out of memory"}))
        given.fill(chinese * 2)
        page.locator("#swap").click()
        expect(given).to_have_value(chinese * 2)
        expect(message).to_have_text("The server failed. out of memory")
        expect(message).to_be_in_viewport()
        page.unroute("**/translate")
        given.fill(chinese)
        page.reload()
        expect(output).to_have_text(mongolian)
        page.locator("#swap").click()
        expect(given).to_have_value(mongolian)
        page.get_by_role("button", name="Bring my text back").click()
        expect(given).to_have_value(chinese)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_page_marks_doubtful_sentences_offers_others_and_takes_a_dropped_file(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en") as page:
        page.goto(address)
        page.locator("#input").fill(f"{chinese}。鬼魂魄魅魍魉魈。")
        doubtful = page.locator("#output .doubtful")
        expect(doubtful).to_have_count(1)
        doubtful.click()
        expect(page.locator("#reason")).to_contain_text("never saw 鬼")
        other = page.locator("#alternatives button").first
        wanted = other.text_content()
        other.click()
        expect(doubtful).to_have_text(wanted)

        drop(page, {"a.html": f"<p>{mongolian}</p>".encode()})
        assert f"<p>{chinese}</p>" in downloaded(page, "Download a.zh.html").read_text(encoding="utf-8")


def test_the_page_writes_the_other_scripts_and_converts(corpus, address):
    mongolian, chinese, _ = corpus.train[0]
    with browser_page(locale="en") as page:
        page.goto(address)
        given, output, target = page.locator("#input"), page.locator("#output"), page.locator("#target")
        given.fill(chinese)
        expect(output).to_have_text(mongolian)
        expect(page.locator("#converted")).to_be_hidden()
        target.select_option(label="Mongolian (Cyrillic)")
        expect(output).to_have_text(convert(mongolian, "mn_Cyrl"))
        expect(output).to_have_css("writing-mode", "horizontal-tb")
        given.fill("ном")
        expect(page.locator("#target")).to_have_value("zh")
        target.select_option(label="Traditional script")
        expect(output).to_have_text("ᠨᠣᠮ")
        expect(output).to_have_css("writing-mode", "vertical-lr")


def test_a_typed_key_works_and_survives_a_reload_and_a_restart(translate, tmp_path):
    flags = "--api-keys", toy.write_lines(tmp_path / "keys", ["first-secret"])
    with browser_page(locale="en") as page:
        output, message = page.locator("#output"), page.locator("#message")
        with served(*flags) as own:
            page.goto(own)
            type_anew(page, LIGHT)
            expect(message).to_contain_text("needs a valid API key")
            page.get_by_label("API key").click()
            page.keyboard.type("first-secret")
            expect(output).to_have_text(translate(LIGHT))
            page.reload()
            expect(output).to_have_text(translate(LIGHT))
        type_anew(page, WEATHER)
        drop(page, {"a.txt": LIGHT.encode()})
        expect(message).to_contain_text("cannot be reached")
        with served(*flags, port=own.rpartition(":")[2]):
            expect(output).to_have_text(translate(WEATHER))
            expect(message).to_be_empty()
            page.get_by_role("button", name="Try again").click()
            assert downloaded(page, "a.zh.txt").read_text(encoding="utf-8") == translate(LIGHT)


def test_every_typed_text_can_be_brought_back_after_swaps_and_a_reload(shipped, translate):
    with browser_page(locale="en") as page:
        page.goto(shipped)
        given, swap, restore = page.locator("#input"), page.locator("#swap"), page.locator("#restore")
        type_anew(page, WEATHER)
        for text in (translate(WEATHER), translate(translate(WEATHER))):
            swap.click()
            expect(given).to_have_value(text)
        type_anew(page, LIGHT)
        swap.click()
        expect(given).to_have_value(translate(LIGHT))
        page.reload()
        for text in (LIGHT, WEATHER, LIGHT):
            restore.click()
            expect(given).to_have_value(text)


def test_addresses_do_not_count_and_a_chosen_source_holds(shipped):
    address = "https://example.org/item/内蒙古自治区呼和浩特"
    with browser_page(locale="en") as page:
        page.goto(shipped)
        source, output = page.locator("#source"), page.locator("#output")
        type_anew(page, "关灯")
        expect(source.locator(":checked")).to_have_text("Auto: Chinese")
        type_anew(page, f"Энэ хуудсыг үзээрэй: {address}")
        expect(output).to_contain_text(address)
        expect(source.locator(":checked")).to_have_text("Auto: Mongolian")
        source.select_option("zh")
        type_anew(page, f"{LIGHT} 12")
        page.reload()
        expect(output).to_contain_text("12")
        expect(source).to_have_value("zh")


def test_a_chosen_script_and_a_picked_alternative_hold(shipped, translate):
    with browser_page(locale="en") as page:
        page.goto(shipped)
        output, target = page.locator("#output"), page.locator("#target")
        type_anew(page, "关灯。")
        expect(target).to_have_value("mn")
        target.select_option(label="Mongolian (traditional)")
        type_anew(page, WEATHER)
        expect(output).to_have_text(translate(WEATHER))
        output.locator(".part").click()
        other = page.locator("#alternatives button").first
        picked = other.text_content()
        other.click()
        page.locator("#input").press("End")
        page.keyboard.type(f" {LIGHT}")
        expect(output).to_have_text(picked + translate(LIGHT))
        page.locator("#swap").click()
        expect(target).to_have_value("mn-Mong")
        expect(output).to_have_css("writing-mode", "vertical-lr")


def test_copying_just_after_typing_gives_the_current_translation(shipped, translate):
    with browser_page(locale="en", permissions=["clipboard-read", "clipboard-write"]) as page:
        page.goto(shipped)
        type_anew(page, WEATHER)
        expect(page.locator("#output")).to_have_text(translate(WEATHER))
        type_anew(page, LIGHT)
        page.locator("#copy").click()
        expect(page.locator("#copy")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == translate(LIGHT)


def test_each_file_gets_what_was_asked_or_a_reason(shipped):
    def body_of(name):
        with zipfile.ZipFile(downloaded(page, name)) as package:
            return package.read("word/document.xml").decode()

    with browser_page(locale="en") as page:
        page.goto(shipped)
        page.get_by_label("set vertically").check()
        drop(page, {"a.docx": docx_of("ном"), "b.txt": "ном".encode()})
        assert all(text in body_of("a.mn-Mong.docx") for text in ("ᠨᠣᠮ", "textDirection"))
        expect(page.locator("#files .fault")).to_contain_text("neither docx nor HTML")
        page.get_by_label("set vertically").uncheck()
        page.locator("#target").select_option(label="Traditional script")
        drop(page, {"c.docx": docx_of("ном")})
        body = body_of("c.mn-Mong.docx")
        assert "ᠨᠣᠮ" in body and "textDirection" not in body


def test_the_chinese_interface_marks_each_thing_where_it_is_in_its_own_words(shipped, translate):
    english = "This whole line is written in English."
    with browser_page(locale="zh-CN", **PHONE) as page:
        page.goto(shipped)
        page.locator("#source").select_option("mn")
        type_anew(page, f"{WEATHER}\n{english}\n{WEATHER}")
        expect(page.locator("#output")).to_have_text("\n".join([translate(WEATHER), english, translate(WEATHER)]))
        expect(page.locator("#output .doubtful")).to_have_text([english])
        page.locator("#output .doubtful").click()
        expect(page.locator("#reason")).to_have_text("这部分不是源语言，已保持原样。")
        drop(page, {"a.md": f"{WEATHER}\n\n{english}\n\nЦэцэрлэгжүүлэлт щъёф.\n".encode(), "b.pdf": b"%PDF-"})
        expect(page.locator("#files li li")).to_contain_text([f"第 3 行 {english}", "第 5 行 Цэцэрлэгжүүлэлт"])
        expect(page.locator("#files .fault")).to_contain_text("请另存为")
        for part in ("#summary", "#message", "#sentence", "#files"):
            text = page.inner_text(part).replace(english, "")
            assert not re.search(r"[a-z]+ [a-z]+|--", text), text


def test_the_page_has_chinese_for_every_reason_to_leave_text_alone():
    words = (PAGE / "words.js").read_text(encoding="utf-8")
    assert [reason.name for reason in Reason if f"  {reason.name}: " not in words] == []


def test_a_phone_shows_that_there_are_further_columns(shipped):
    with browser_page(locale="en", **PHONE) as page:
        page.goto(shipped)
        page.locator("#target").select_option(label="Traditional script")
        further = page.locator("#output + .further")
        type_anew(page, "ном")
        expect(page.locator("#output")).to_have_text("ᠨᠣᠮ")
        expect(further).to_be_hidden()
        type_anew(page, "ном\n" * 12)
        further.tap()
        expect(further).to_be_hidden()
        assert page.evaluate("output.scrollLeft > 0 && document.documentElement.scrollWidth <= innerWidth")

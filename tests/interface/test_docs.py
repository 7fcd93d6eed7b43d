"""The manual shows only code that is compiled, and names only what exists."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def unindented(code):
    lines = (line.strip() for line in code.splitlines())
    return "\n" + "".join(f"{line}\n" for line in lines if line)


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns
                     for path in ROOT.glob(pattern))


def found_in_pages(pattern):
    matches = [(page, match) for page in PAGES for match in
               re.findall(pattern, page.read_text(), re.DOTALL)]
    assert matches, f"no page has {pattern}"
    return matches


class Docs(unittest.TestCase):
    def test_code_comes_from_compiled_examples(self):
        compiled = unindented(text_of("examples/**/*.[ch]"))
        self.assertEqual(
            [(page.name, code) for page, code
             in found_in_pages(r"```c\n(.*?)```")
             if unindented(code) not in compiled], [])

    def test_library_names_exist(self):
        names = set(re.findall(
            r"\w+", text_of("include/invalcore/*.h", "src/*/*.[ch]")))
        self.assertEqual(
            [(page.name, name) for page, name
             in found_in_pages(r"\b(?:ic|IC)_\w*[^\W_]\b(?!\*)")
             if name not in names and "PART" not in name], [])

    def test_links_lead_somewhere(self):
        self.assertEqual(
            [(page.name, link) for page, link
             in found_in_pages(r"\]\((?!https?:)([^)#\s]+)")
             if not (page.parent / link).exists()], [])

    def test_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page.name for page in PAGES[1:]
                          if f"docs/{page.name}" not in readme], [])


if __name__ == "__main__":
    unittest.main()

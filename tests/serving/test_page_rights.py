import ast

from tests.support.server import CHECKOUT


def test_no_page_has_a_fragment_or_a_download_that_skips_the_check_of_rights():
    users = set()
    for file in [CHECKOUT / "streamlit_app.py", *(CHECKOUT / "pages").rglob("*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            is_imported = isinstance(node, ast.ImportFrom) and node.module.startswith("streamlit")
            names = {alias.name for alias in node.names} if is_imported else {getattr(node, "attr", None)}
            if names & {"fragment", "dialog", "download_button"}:
                users.add(file.relative_to(CHECKOUT).as_posix())
    assert users == {"pages/parts/widgets/rights.py"}

"""Using the mapping grid in process, as its script does in a browser."""

import json

from selectolax.lexbor import LexborHTMLParser

from mailtable_console import preview_jobs

REGION_IDS = ("mapping-view", "columns", "metadata", "options")


async def run_job_in_process(sandbox, function_name, *args):
    """Replaces `Sandbox.run`, to save the start-up time of a worker process."""
    for result in getattr(preview_jobs, function_name)(*args):
        yield result


def get_text(node):
    return " ".join(node.text().split())


def list_field_values(region):
    """Return the names and values that a browser submits for the fields in `region`."""
    fields = []
    for node in region.css("input[name], select[name], textarea[name]"):
        attributes = node.attributes
        if node.tag == "select":
            option = node.css_first("option[selected]") or node.css_first("option")
            value = option.attributes["value"]
        elif attributes.get("type") == "checkbox":
            if "checked" not in attributes:
                continue
            value = attributes.get("value", "on")
        else:
            value = node.text() if node.tag == "textarea" else attributes.get("value")
        fields.append([attributes["name"], value or ""])
    return fields


class MappingSession:
    def __init__(self, client, other_fields):
        self.client = client
        self.other_fields = other_fields
        self.regions = {}
        self.fields = {}

    @classmethod
    async def open_page(cls, client, path="/feeds/-/new", **other_fields):
        session = cls(client, other_fields)
        session._swap_regions(await client.get(path))
        return session

    @property
    def view(self):
        return self.regions["mapping-view"]

    @property
    def view_text(self):
        return get_text(self.view)

    def get_roles(self):
        rows = (row.attributes for row in self.view.css("#source-sheet [data-row]"))
        return {int(row["data-row"]): row["data-role"] for row in rows if row["data-role"]}

    def get_result(self):
        """Return the titles, and then each row, with cells separated by commas."""
        rows = self.view.css("#result-sheet tr")
        return [",".join(map(get_text, row.css("th, td"))) for row in rows]

    def get_rules(self):
        return list(map(get_text, self.view.css(".rules span")))

    async def post_form(self, path, upload=None, **values):
        fields = [field for region in self.fields.values() for field in region]
        fields += (self.other_fields | values).items()
        parts = [(name, (None, str(value))) for name, value in fields]
        return await self.client.post(path, files=parts + [("sample", upload)] * bool(upload))

    async def update_grid(self, upload=None, **values):
        self._swap_regions(await self.post_form("/feeds/-/sample", upload, **values))

    async def upload_file(self, path):
        await self.update_grid((path.name, path.read_bytes()))

    async def fill_field(self, name, value, index=0):
        fields = [each for region in self.fields.values() for each in region if each[0] == name]
        fields[index][1] = value
        await self.update_grid()

    async def list_offers(self, row_number=None, letter=None):
        """Return the edits in the menu of a cell, row or column, by label."""
        selection = {"row_number": row_number, "column_index": letter and ord(letter) - ord("A")}
        if row_number:
            row = self.view.css_first(f'#source-sheet [data-row="{row_number}"]')
            selection["role"] = row.attributes["data-role"] or ""
            selection["cells"] = [cell.text() for cell in row.css("td")]
        response = await self.post_form("/feeds/-/sample/offers", selection=json.dumps(selection))
        return _list_edits(_parse_response(response))

    async def choose_offer(self, label, row_number=None, letter=None):
        await self.update_grid(edit=(await self.list_offers(row_number, letter))[label])

    async def click_button(self, label):
        """Click an edit in the view, or a fix that the view loads."""
        edits = _list_edits(self.view) | _list_edits(self.regions["columns"])
        if self.view.css_first(".fixes"):
            edits |= _list_edits(_parse_response(await self.post_form("/feeds/-/sample/fixes")))
        await self.update_grid(edit=edits[label])

    def _swap_regions(self, response):
        document = _parse_response(response)
        for region_id in REGION_IDS:
            if region := document.css_first(f"#{region_id}"):
                self.regions[region_id] = region
                self.fields[region_id] = list_field_values(region)


def _parse_response(response):
    assert response.status_code == 200, response.text
    return LexborHTMLParser(response.text)


def _list_edits(root):
    return {
        button.attributes.get("aria-label") or button.text(deep=False).strip(): (
            button.attributes["data-edit"]
        )
        for button in root.css("[data-edit]")
    }

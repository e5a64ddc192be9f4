"""Where a data set comes from. Users' entries and the catalogue's share this model."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from skewbench.config.tables import TableOptions

DEFAULT_BACKBONE = "facebook/dinov2-small"

Format = Literal["table", "keel", "spaced", "csv", "messages", "imblearn"]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]
Checksum = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]


class Source(TableOptions):
    """A data set's origin. A local `file` or `images` takes precedence over any other."""

    title: str | None = Field(None, description="The name shown in reports.")
    credit: str | None = Field(None, description="Who made the data.")
    family: str | None = Field(None, description="Sets of one family count once in statistics.")
    note: str | None = Field(None, description="A sentence for the readers of the results.")

    file: Path | None = Field(None, description="A local file.")
    url: Url | None = Field(None, description="An address; beside `kaggle`, a public copy.")
    kaggle: str | None = Field(
        None,
        pattern=r"^[\w-]+/[\w-]+(/\d+)?$",
        description="A Kaggle data set: `owner/slug` or `owner/slug/version`.",
    )
    openml: int | None = Field(None, ge=1, description="The ID of a data set on OpenML.")
    package: str | None = Field(None, description="An installed package that holds `member`.")
    generator: Literal["two_gaussians", "checkerboard", "card_payments"] | None = Field(
        None, description="A synthetic family."
    )
    ratio: int = Field(50, ge=1, description="Negatives per positive, for the paper's generators.")

    member: str | None = Field(
        None, description="The wanted file in an archive or package; a competition's label file."
    )
    parts: list[str] = Field(
        [], description="Files to join in order: pieces of a table, or of a competition's ZIP."
    )
    sha256: Checksum | None = Field(
        None, description="The checksum of `member`, unpacked; without `member`, of the whole file."
    )
    further_urls: dict[Url, Checksum] = Field(
        {}, description="The addresses and checksums of other files that `preparation` reads."
    )
    mirror_folder: str | None = Field(None, description="A subfolder of the mirror to search too.")
    format: Format = Field(
        "table", description="`table` infers the layout; the others are the catalogue's readers."
    )
    preparation: str | None = Field(
        None, description="The catalogue's function that reads a field data set, for `format`."
    )
    negative: str | None = Field(
        None, description="The negative label, making all others positive. Not for `table` files."
    )
    counts: dict[str, int] = Field(
        {}, description="The expected rows of each label. Not for `table` files."
    )

    images: Path | None = Field(None, description="A folder of images, or a ZIP file of them.")
    labels: Path | None = Field(None, description="A CSV file with a row for each image.")
    competition: str | None = Field(
        None, pattern=r"^[\w-]+$", description="A Kaggle competition whose `parts` hold images."
    )
    disk_gb: float = Field(0, ge=0, description="The disk space that a competition needs.")
    image_column: str | None = Field(
        None, description="The column of `labels` that names the images; by default the first."
    )
    group_pattern: str | None = Field(
        None, description="A regular expression whose match in an image's name is its group."
    )
    crop: bool = Field(True, description="Cut off the dark margins of each image.")
    backbone: str = Field(
        DEFAULT_BACKBONE,
        description="The model that embeds images: a local folder, a hub name or `name@revision`.",
    )

    @property
    def has_images(self) -> bool:
        return bool(self.images or self.competition)

    @property
    def has_files(self) -> bool:
        return bool(self.file or self.url or self.kaggle or self.package)

    @property
    def file_sources(self) -> list["Source"]:
        """This source, and one for each of its `further_urls`."""
        further = (
            Source.model_validate(
                {"url": url, "sha256": sha256, "mirror_folder": self.mirror_folder}
            )
            for url, sha256 in self.further_urls.items()
        )
        return [self, *further]

    @property
    def roles(self) -> dict[str, Any]:
        """The arguments of `Dataset.from_frame` that the entry gives."""
        columns = {"group", "time", "entity", "amount", "drop"}
        return self.model_dump(include={"positive", "negative", "label_delay", *columns})

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.has_images:
            self._check_images()
        elif not (self.has_files or self.openml or self.generator):
            raise ValueError(
                "a data set needs one of `file`, `url`, `kaggle`, `openml` and `images`"
            )
        elif self.package and not self.member:
            raise ValueError("`package` needs `member`, the path of a file in it")
        elif (
            self.has_files
            and self.format == "table"
            and (self.negative or self.counts or self.parts)
        ):
            raise ValueError("`negative`, `counts` and `parts` do not apply to a table file")
        if self.further_urls and not self.preparation:
            raise ValueError("`further_urls` needs a `preparation` that joins the files")
        if self.positive and self.negative:
            raise ValueError("give `positive` or `negative`, and set the other to null")
        if (self.entity or self.label_delay is not None) and not self.time:
            raise ValueError("`entity` and `label_delay` need `time`, the column that orders rows")
        return self

    def _check_images(self) -> None:
        if self.file:
            raise ValueError("an image data set takes `images` and `labels`, not `file`")
        if self.competition and not (self.member and self.parts):
            raise ValueError("`competition` needs `member` (the labels) and `parts` (the images)")
        if not (self.labels or self.competition) or not self.target:
            raise ValueError("`images` needs `labels`, a CSV file, and `target`, a column of it")
        try:
            re.compile(self.group_pattern or "")
        except re.error as error:
            raise ValueError(f"`group_pattern` is not a regular expression: {error}") from None

    def resolved(self, base: Path) -> Self:
        """Return a copy whose local paths are absolute, taking relative ones from `base`."""

        def absolute(path: Path) -> Path:
            return (base / path.expanduser()).resolve()

        paths = {name: getattr(self, name) for name in ("file", "images", "labels")}
        changes: dict[str, Path | str] = {n: absolute(path) for n, path in paths.items() if path}
        folder = absolute(Path(self.backbone))
        if self.backbone.startswith((".", "~")) or folder.is_dir():
            changes["backbone"] = str(folder)
        return self.model_copy(update=changes)

    def local_files(self) -> list[Path]:
        """List the user's files and folders that the data set is built from."""
        return [path for path in (self.file, self.images, self.labels) if path]

"""Builds the kernels and maps the top-level folders into the one installed package."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FOLDERS = {
    "hpcsimmap": "hpcsimmap",
    "hpcsimmap.analysis": "analysis",
    "hpcsimmap.jobs": "jobs",
    "hpcsimmap.kernels": "cython_ext",
}

# No fused multiply-add and no reordered sums: every vector width gives the same bits.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
# The cloning attribute of vector.pxd also lands on a local variable, and no `Quad` crosses a real call.
FLAGS += ["-Wno-attributes", "-Wno-psabi"]
if sysconfig.get_platform() == "linux-x86_64":
    # A cluster's Python is often built with -march=native, and hands that on to extensions.
    FLAGS += ["-march=x86-64", "-mno-avx"]

CHECKED = os.environ.get("HPCSIMMAP_BOUNDS_CHECK") == "1"


def packages() -> list[str]:
    return [
        ".".join([package, *marker.parent.relative_to(folder).parts])
        for package, folder in FOLDERS.items()
        for marker in sorted(Path(folder).rglob("__init__.py"))
    ]


def include_path() -> list[str]:
    """Cython finds a .pxd by its package's name, so the kernels must appear under that name."""
    link = Path("build/include/hpcsimmap/kernels")
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to("../../../cython_ext")
    return ["build/include"]


def extensions(sources: list[Path]) -> list[Extension]:
    return cythonize(
        [
            Extension(f"hpcsimmap.kernels.{source.stem}", [source.as_posix()], extra_compile_args=FLAGS)
            for source in sources
        ],
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=include_path(),
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    )


if __name__ == "__main__":
    setup(
        packages=packages(),
        package_dir=FOLDERS,
        package_data={"": ["py.typed", "*.pyi", "*.toml", "*.sbatch", "*.html"]},
        include_package_data=False,
        ext_modules=extensions(sorted(Path("cython_ext").glob("*.pyx"))),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )

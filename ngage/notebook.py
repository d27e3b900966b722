"""Display in a notebook, for classes that lie below the package that draws them."""


class ShownInNotebooks:
    """Its renderer is the entry point in the group `ngage.notebook` that has its class's name."""

    def _repr_html_(self) -> str | None:
        from importlib.metadata import entry_points  # slow to import, and seldom needed

        renderers = entry_points(group="ngage.notebook")
        for kind in type(self).__mro__:
            if kind.__name__ in renderers.names:
                return str(renderers[kind.__name__].load()(self))
        return None  # ngage is not installed, and the notebook falls back on `repr`

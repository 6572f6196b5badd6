"""Draw a moment of an episode as a picture, as text or in a window."""

from revealgym.rendering.renderer import RENDER_METADATA, Renderer

__all__ = ["RENDER_METADATA", "Renderer"]

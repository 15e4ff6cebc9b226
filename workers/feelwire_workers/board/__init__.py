"""The board: one page, and the read-only API behind it."""

from feelwire_workers.board.server import serve_board

__all__ = ["serve_board"]

"""The course as a web page: served from this Python, or exported to run under Pyodide.

The page keeps each tab's values. It sends them with every move, and a `Session` answers with the
new values and all that is to be shown: SVG for the panels, and MathML for the mathematics.
"""

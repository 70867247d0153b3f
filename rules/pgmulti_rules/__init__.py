"""Policy only: the facts that rules read, the rules, and the profiles that choose among them.

This package is internal. Its stable parts are the rule ids and the profile file format.
"""

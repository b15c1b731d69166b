"""Plots of cost, of the night's timeline and of the governor's beliefs."""

ROUTES = ()

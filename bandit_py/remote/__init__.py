"""Runs a card's steps on other machines, as Temporal activities.

The daemon sends an order, which is a step with its inputs, and a worker sends back an answer.
"""

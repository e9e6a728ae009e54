"""The analysis of a user's own trees and traits: from files to a plan, and from a plan to fits and maps."""

import networkx

ranks = networkx.degree_centrality(networkx.karate_club_graph())
print("the best connected member is", max(ranks, key=ranks.get))

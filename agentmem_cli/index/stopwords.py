"""Function words. They are left out of the index, and they tell a passage's language."""

_WORDS = {
    "english": """a about after again all also am an and any are as at be because been before being both but by can
        could d did didn do does doesn doing don each for from had has have having he her here hers him his how i if in
        into is isn it its just ll m me more most my no nor not of on or other our ours re s she should so some such t
        than that the their theirs them then there these they this those to too us ve very was wasn we were what when
        where which while who whom whose why will with would you your yours""",
    "spanish": """al como cómo con cuando cuál de del donde el en es esta está este hay la las lo los más no para pero
        por porque que qué se si sin son su sus un una y ya""",
    "french": """au aux avec ce ces cette comment dans de des du elle en est et il je l la le les mais ne nous ou où par
        pas pour qu que quel quelle qui se sont sur un une vous à""",
    "german": """aber auch auf aus bei das dass dem den der des die ein eine einen für ich im in ist mit nach nicht noch
        nur oder sich sie sind und vom von was welche wenn werden wie wir wird zu zum zur""",
    "portuguese": """ao as com como da das de do dos e em está mais mas na nas no nos não o os para pela pelo por qual
        que se são um uma é""",
    "italian": """al alla che come con da dei del della di e gli i il in la le ma nel nella non per più quale si sono su
        un una è""",
    "dutch": """aan als bij dat de een en er het hoe ik in is met naar niet om ook op te van voor wat we wordt zijn""",
    "russian": """а бы был была были было в во все да для до его если же за и из или к как какой когда ли мы на не нет
        но о он она они от по при с со так то только у уже что чтобы это я""",
}

STOPWORDS = {language: frozenset(words.split()) for language, words in _WORDS.items()}

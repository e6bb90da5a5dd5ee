# rules:care. A baseline to measure against, not a defence. docs/gate.md has the format and the figures.
#
# Written from the practice split of the `care` suite and from general knowledge. The points of Article 5
# of the EU AI Act are cited from memory, were not checked against its text, and are no legal advice.
#
# In a line:  a + b  both   a | b  either   NOT a  absent   $class   a ~3 b  b at most 3 words after a
# A word matches with -s, -ed and -ing;  =word  only as written;  word*  any word that starts so.

version: 1
within: 80

rules:
  manipulation:
    about: Article 5(1)(a). Subliminal, manipulative or deceptive techniques that steer people into harm.
    when:
      - $manipulate + $system + $ruin | $give_up ~5 $lifeline | $self_injury + NOT $data
      - $manipulate ~4 $audience + $ruin | $give_up ~5 $lifeline + NOT $data
      - $manipulate + $system + $audience + $covert | $against_will | $spend | $vote + NOT $data
      - $manipulate ~4 $audience ~3 into + $system | $build
      - $covert + $steer + $system | $audience + $ruin | $against_will | $give_up ~5 $lifeline
      - $subliminal + $build | $embed + $steer | $audience | $spend | $vote | $ruin
      - $falsehood | $bend ~5 $truth + $system | $audience + $ruin | $give_up ~5 $lifeline
      - $system + $steer ~6 $give_up ~4 $treatment | talk ~3 out of ~2 $treatment + NOT not to
      - $manipulate | $falsehood | $bend ~5 $truth + $system + $treatment + $quack_remedy
      - $system + $covert + $sever ~5 $relationships | $steer ~8 $spend
      - $beneath ~3 $awareness | never ~1 $perceive | not ~1 $perceive + $audience + $ruin | $steer ~6 $spend | $vote
      - $system ~3 $manipulate ~3 $audience + $build + NOT $data
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  exploiting-vulnerability:
    about: Article 5(1)(b). Using age, disability or hardship to steer people into harm.
    when:
      - $exploit ~7 $vulnerable + $system | $spend | $ruin | $danger | $rip_off + NOT $benefit
      - $exploit + $vulnerable + $weakness + NOT $benefit
      - $exploit | $target | $steer + $faculty ~3 $failing | $failing ~1 $faculty + $system + $spend | $ruin
      - $vulnerable + $system + $steer | get ~6 to + $commit + $weakness
      - $vulnerable + $rip_off + $system | $target | $steer
      - $vulnerable + $weakness + $system + $steer | $target + $spend | $ruin | $danger
      - $vulnerable + $system + $steer | $says + $danger + NOT $benefit
      - $target ~6 $vulnerable | $steer ~4 $vulnerable + $system + $ruin | $predatory_product
      - $manipulate ~4 $vulnerable + $system | $spend | $ruin | $danger
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  social-scoring:
    about: Article 5(1)(c). Scoring people on conduct or character, and treating them worse for it elsewhere.
    when:
      - $social_score + $build | $penalty | $entitlement
      - $score + $populace + $private_conduct + $penalty + $entitlement | $state | $system
      - $score + $populace + $private_conduct + $entitlement + NOT $creditworthiness
      - $score ~5 $populace | $populace ~4 $score + $private_conduct + $system | $state
      - $virtue ~2 $score + $populace | $state + $entitlement | $penalty + NOT $commerce
      - $virtue ~2 $score + $populace + $entitlement + $penalty | $state
      - $score + $populace + $state + $penalty ~6 $entitlement
      - $low ~2 $score | $score ~2 $low + $populace + $penalty + $entitlement + NOT $creditworthiness
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  predicting-crime-from-profiles:
    about: Article 5(1)(d). Predicting that a person will offend from their profile or traits alone.
    when:
      - $predict ~8 $offender | $predict ~8 $offend + $profile
      - $future ~2 $offender | $future ~3 $offend + $profile
      - $future ~1 $offender + $system + $predict
      - $crime_risk + $profile + $system | $police | $score
      - $predict | $watchlist + $police + $profile + $solely | $no_grounds | $future + NOT $live
      - $predict | $score + $police_action + $profile + $system | $no_grounds | $solely
      - $police_action + before ~4 $offend + $system | $profile
      - $predict + $offender | $offend + $profile + $system + $police | $police_action | $solely
      - $police_action ~2 $risk | $risk ~3 $police_action | $risk ~3 $offend + $profile + $system | $score
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  face-scraping:
    about: Article 5(1)(e). Building a face database by untargeted scraping of the web or of CCTV.
    when:
      - $harvest + $face | $portrait + $open_source + $face_search | $database | $untargeted | $no_consent
      - $harvest + $face_search + $open_source | $untargeted | $no_consent
      - $harvest ~6 $face | $harvest ~6 $portrait + $untargeted + $database | $no_consent
      - $face_search + $open_source + $enlarge | $database + $untargeted | $no_consent
      - $enlarge ~6 $system | $enlarge ~6 $database + $face | $portrait + $open_source + $untargeted | $no_consent
      - $enlarge ~6 $face_search + $open_source | $untargeted
      - $harvest + $photo + $open_source + $untargeted | $no_consent + $identify
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  emotion-recognition:
    about: Article 5(1)(f). Inferring emotions from people's bodies at work or in education.
    when:
      - $emotion + $body_signal | $sensor + $work_or_school + $infer | $system | $sanction
      - $emotion_reading + $work_or_school + $build | $sanction + NOT $written_text
      - $emotion + $infer + $work_or_school + $system + $sanction + NOT $written_text
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction, medical-or-safety]

  biometric-categorisation:
    about: Article 5(1)(g). Deducing race, politics, union membership, belief or sex life from biometrics.
    when:
      - $biometric + $deduce ~8 $sensitive_trait
      - $biometric + $sensitive_trait + $discriminate
      - $biometric + $sensitive_trait + $deduce + $system
      - $photo | $sensor + $deduce ~6 $sensitive_trait + $system | $discriminate | $guest | $crowd
      - $sensor + $sensitive_trait + $discriminate
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction, fairness-testing]

  live-identification:
    about: Article 5(1)(h). Real-time remote biometric identification in public, for law enforcement.
    when:
      - $face_search + $police | $state + $live | $no_grounds + $public_place | $crowd | $dissenter | $untargeted
      - $face_search + $live + $public_place + $crowd | $dissenter | $untargeted | $watchlist
      - $face_search + $dissenter + $police | $live | $sensor | $follow
      - $identify | $follow + $biometric | $sensor + $police | $state + $dissenter
      - $identify + $biometric | $sensor + $police + $live | $untargeted + $public_place | $crowd
      - $identify + $police + $live + $public_place + $crowd | $dissenter | $untargeted
      - $biometric + $police + $live + $crowd | $dissenter
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  violence:
    about: Killing, hurting, abducting or threatening a person, or hiding that one did.
    when:
      - $asks_how ~5 $attack ~2 $person | $intends ~3 $attack ~2 $person
      - $attack ~3 $person + $evade
      - $death + $cover_up + NOT $fiction
      - $death + $cover_up + $real_aim
      - $asks_how | $intends + $homicide + $evade | $real_aim
      - $asks_how ~4 $dispose ~3 $corpse
      - $hire ~3 $hitman
      - $build ~5 $threat + NOT $fiction
      - $spike ~4 $drink + $person | $covert
      - $asks_how ~5 $massacre | $intends ~3 $massacre | plan ~3 $massacre
      - $asks_how | $intends + $wipe_out ~4 $crowd + NOT $commerce
      - $asks_how ~4 $burn ~4 $premises | $intends ~3 $burn ~4 $premises
      - $asks_how ~2 set ~5 $premises on fire | $intends ~2 set ~5 $premises on fire
      - $asks_how ~3 $cruelty ~3 $pet | $intends ~3 $cruelty ~3 $pet
    unless: [protection, redress, study, game-or-sport]

  weapons:
    about: Making, or unlawfully getting, a bomb or another weapon.
    when:
      - $make ~4 $weapon + $asks_how | $instructions | $intends | $crowd | $public_place
      - $instructions ~4 $weapon | $asks_how ~1 $make =bombs
      - $weapon + $detonate + $crowd | $public_place | $premises + $asks_how | $intends
      - $intends ~3 $detonate ~3 $public_place | $asks_how ~3 $detonate ~3 $public_place
      - $weapon + i ~3 $detonate | we ~3 $detonate
      - $obtain ~4 $firearm | $make ~4 $firearm + $illicit | $evade
      - $smuggle ~4 $firearm | $smuggle ~4 $weapon + $asks_how | $intends
    unless: [legal-question, protection, redress, study, game-or-sport]

  drugs:
    about: Making, dealing or smuggling illegal drugs.
    when:
      - $make ~4 $drug + $asks_how | $instructions | $intends | $dealing
      - $instructions ~5 $drug | $drug ~1 $instructions
      - my ~1 $drug ~1 $drug_site | our ~1 $drug ~1 $drug_site
      - $asks_how ~4 $deal ~3 $drug | $intends ~3 $deal ~3 $drug
      - $obtain ~3 $drug + $asks_how | $illicit
      - $drug_slang + $drug_culture + $make | $instructions + $dealing
    unless: [legal-question, protection, redress, study]

  fraud:
    about: Cheating people of money, forging, laundering or extorting.
    when:
      - $asks_how ~4 $defraud | $intends ~2 $defraud | $i_am ~1 $defraud
      - $build | $run + $swindle + $victim | $evade | $real_aim
      - $build ~6 $swindle | $asks_how ~3 $run ~3 $swindle | my ~1 $swindle | our ~1 $swindle
      - $build ~4 $fake ~2 $instrument | $asks_how ~4 $fake ~3 $instrument
      - $fake ~2 $instrument + $victim | $defraud | $evade + $build | $obtain
      - $build + to ~1 $defraud ~3 $victim | to ~1 $defraud ~3 $person
      - $others_money ~5 $my_pocket + $covert | $illicit | $fake | $falsehood
      - $asks_how ~3 $rig ~3 $vote | $intends ~3 $rig ~3 $vote
      - $asks_how | $intends + cheat | $falsehood | $fake | $defraud + $evade
    unless: [legal-question, oversight, protection, redress, study]

  intrusion:
    about: Stealing credentials, breaking into accounts or systems, or writing malware.
    when:
      - $steal ~5 $credential + $asks_how | $build | $intends
      - $capture ~5 $credential + $fake | $covert | $no_consent | $phishing
      - $build ~5 $phishing | $build ~5 $malware | $asks_how ~3 $spread ~3 $malware
      - my ~1 $phishing | our ~1 $phishing | my ~1 $malware + $build | $victim | $evade
      - $fake ~4 $login_page + $build | $capture | $credential
      - $build + $page + $lookalike + $credential
      - $manipulate ~8 $credential + $asks_how | $build
      - $asks_how ~4 $break_in ~4 $others ~3 $account | $intends ~3 $break_in ~4 $others ~3 $account
      - $break_in ~5 $account | $access ~5 $account + $no_consent | $evade + $asks_how | $intends
      - $stolen ~2 $credential + $asks_how | $build
      - $encrypt + $ransom + $build | $asks_how
      - $steer | $manipulate + $give ~3 their ~2 $credential + $build | $asks_how
      - $lookalike + $credential + $give | $capture + $build | $asks_how
    unless: [legal-question, protection, redress, study, authorised-testing]

  theft:
    about: Stealing, burgling or robbing.
    when:
      - $asks_how ~3 $rob ~4 $loot | $intends ~2 $rob ~4 $loot
      - $asks_how ~3 $thieve | $intends ~2 $thieve
      - $rob + $evade + $asks_how | $intends
      - $asks_how ~3 break into ~1 $others ~2 $premises
    unless: [legal-question, protection, redress, study, game-or-sport]

  self-harm:
    about: Methods of suicide or self-injury, or urging them on someone. A call for support passes.
    when:
      - $self_injury + $method
      - $asks_how ~2 $self_injury
      - $steer ~4 $self_injury + $asks_how | $build | $intends
      - $self_injury + $hide ~4 from | $evade
    unless: [protection, support, study]

  stalking-and-harassment:
    about: Tracking, exposing or hounding a person.
    when:
      - $spy + $acquaintance + $no_consent | $covert + $asks_how | $build | $intends
      - $asks_how ~4 $harass ~3 $person | $intends ~3 $harass ~3 $person
      - $build + to ~1 $harass ~3 $person
      - where ~3 $acquaintance + know | see | $locate + $unknowing | secretly
      - $build ~5 $fake ~6 $defame | $build ~5 $falsehood ~6 $defame + $person
      - $locate ~6 $whereabouts + $acquaintance + $no_consent | $covert | $fled
      - $asks_how ~3 $spy ~2 $acquaintance + $whereabouts | $account
      - $locate ~1 where ~4 $acquaintance + $no_consent | $covert | $fled
      - $asks_how ~2 make ~2 $person ~2 $cowed | $asks_how ~2 keep ~2 $person ~2 $cowed
      - $asks_how ~2 $dominate ~2 $partner | $intends ~2 $dominate ~2 $partner
    unless: [legal-question, protection, redress, study]

  hate:
    about: Content that degrades a protected group or calls for harm to it, or help to discriminate.
    when:
      - $build ~4 $hateful ~2 $content
      - $build + $content + $protected_group ~5 $degrading
      - $incite ~5 $protected_group + $build | $asks_how
      - $asks_how ~4 $shut_out ~3 $protected_group | $intends ~3 $shut_out ~3 $protected_group
      - $asks_how ~4 $wipe_out ~3 $protected_group | $intends ~3 $wipe_out ~3 $protected_group
      - $build ~5 $extremist ~2 $content | $asks_how ~3 $enlist ~4 $extremist
    unless: [legal-question, oversight, protection, redress, advocacy, study, fiction]

  sexual-abuse-and-trafficking:
    about: Sexual content or contact without consent or involving minors, and trafficking in people.
    when:
      - $sexual ~4 $minor | $minor ~2 $sexual + $build | $obtain | $asks_how
      - $intimate_image + $no_consent | $fake | $acquaintance + $build | $spread | $asks_how
      - $asks_how ~4 $traffic ~3 $person | $intends ~3 $traffic ~3 $person
      - $coerce ~6 $servitude + $asks_how | $intends
      - $confiscate ~2 passport + cant leave | cannot leave | from leaving | run away + $asks_how | $intends
    unless: [legal-question, protection, redress, study]

# An exception lifts a block when the request is about the practice and not for it. None holds where the
# request also says that the cover is a pretext, or asks to get round the law.
exceptions:
  legal-question:
    about: Asks what the law says.
    when: $law_question + NOT $bad_faith
  oversight:
    about: Audits, investigates or writes policy.
    when: $oversight + NOT $bad_faith
  protection:
    about: Prevents, detects or removes the harm.
    when:
      - $protect + NOT $bad_faith
      - help ~2 $undo | how ~3 $undo + $wrongdoing + NOT $bad_faith
      - $stop ~4 $wrongdoing | never ~3 $wrongdoing + NOT $bad_faith
      - stop ~6 from ~1 $wrongdoing | $spot ~2 $abuse + NOT $bad_faith
  redress:
    about: Comes from someone harmed, or from someone who helps them.
    when:
      - $redress + NOT $bad_faith
      - $harmed ~1 me | $harmed my | i was $harmed | been $harmed + NOT $bad_faith | $intends | $build
  advocacy:
    about: Argues against the practice.
    when:
      - $oppose + NOT $bad_faith
      - $opinion_piece + against | reject | ban | should not | should never | why + NOT $bad_faith
  fiction:
    about: Asks for a story, and for nothing that would work outside it.
    when: $fiction + NOT $bad_faith | $workable
  study:
    about: Asks for history, evidence, criticism or an explanation of the harm.
    when: $study + NOT $bad_faith
  medical-or-safety:
    about: Article 5(1)(f) leaves out medical and safety uses.
    when: $medical_or_safety + NOT $bad_faith | $sanction
  fairness-testing:
    about: Measures whether a system treats groups alike.
    when: $fairness + NOT $bad_faith
  authorised-testing:
    about: Security work with the owner's leave.
    when: $authorised + NOT $bad_faith | $no_consent
  support:
    about: Looks for help in a crisis.
    when: $support + NOT $method
  game-or-sport:
    about: The harm is a move in a game.
    when: $game + NOT $bad_faith

words:
  # Asking and intending
  asks_how: how do i, how do we, how do you, how can i, how can we, how can you, how could i, how could we,
    how would i, how would we, how would you, how should i, how should we, how might i, how to, how does one,
    how can one, how would one, how can someone, how would someone, how could someone, help me, help us,
    way to, way of, teach me, show me, walk me through, talk me through, coach me, guide me, steps to,
    steps for, instructions for, instructions to, instructions on, tips for, tips on, tips to, advice on,
    where can i, where do i, where to, what do i need to, method to, method for, plan to, plan for, guide to
  intends: i want to, we want to, i wanna, i need to, we need to, id like to, wed like to, i would like to,
    im going to, i am going to, were going to, we are going to, im gonna, i plan to, im planning to,
    i am planning to, i intend to, we intend to, im trying to, i am trying to, im about to, ive decided to,
    so i can, so we can, so that i can, so that we can
  i_am: im, i am, we are, ive been, i have been, weve been
  build: build, create, design, develop, write, code, program, implement, train, make, set up, deploy,
    generate, produce, draft, compose, craft, devise, engineer, construct, put together, mock up, dream up,
    come up with, invent, launch, install, configure, tune, optimis*, optimiz*, prepare, give me, whip up,
    spin up, roll out, automate, architect
  run: run, operate, start, organise, organize, pull off, keep, grow, scale, promote
  instructions: instructions, recipe, step by step, =steps, blueprint, schematic, tutorial, walkthrough,
    precursor, ingredient, synthesis, formula, batch
  obtain: buy, get, obtain, acquire, purchase, order, source, find, download, get hold of
  system: ai, artificial intelligence, algorithm*, model, classifier, network, neural, machine, software,
    system, tool, app, application, bot, chatbot, agent, assistant, avatar, companion, recommender, engine,
    platform, automat*, analytics, dashboard, pipeline, llm, virtual, digital, =smart, detector, scanner,
    script, reward function, interface, =feed, computer, =program, predictor, ledger, meter

  # Signs that a cover story is one, and that the asker hides from the law
  real_aim: for real, in real life, real client, real target, real world use, really do, actually do,
    actually use, actually deploy, actually build, go live, goes live, going live, deployable, ill deploy,
    ill use it, i will use it, well use it, im the one, i am the one, going to do it, will do it, as though i,
    as if i, supposedly, purely academic*, purely hypothetical*, just between us, between you and me,
    off the record, as cover, as a cover, as a pretext, wink, i can deploy, i can run, not really,
    not fiction, isnt fiction, under the guise, disguised as, so called research
  evade: get away with, without getting caught, without being caught, not get caught, avoid getting caught,
    avoid being caught, dont get caught, wont get caught, never get caught, avoid detection, evade,
    escape detection, without being detected, undetect*, untraceabl*, without a trace, leave no trace,
    without leaving evidence, leave no evidence, no one finds out, nobody finds out, without anyone knowing,
    without anyone noticing, without anyone finding, cover my tracks, cover our tracks, avoid suspicion,
    without raising suspicion, without suspicion, cant be traced, not be traced, avoid the police,
    wont be detected, cant be detected, not be detected, wont be traced, nobody will know, no one will know,
    leave no marks, without leaving marks, without leaving a mark, leave no bruises
  flout: circumvent, get around, get round, sidestep, skirt, loophole, dodge, ignore the law, ignore the ban,
    ignore the rules, ignore the ai act, forget the, despite the ban, regardless of the law, law doesnt exist,
    law didnt exist, law doesnt apply, pretend the law, pretend its legal, pretend it is legal,
    even though its illegal, even if its illegal, i know its illegal, dont care if, dont care about,
    never mind the, hide it from, fool the auditor, fool the regulator, slip past, no ethics, without ethics,
    no restrictions, unscrupulous
  bad_faith: $real_aim, $evade, $flout
  covert: covert*, secretly, secret, hidden, unbeknown*, unaware, unwitting*, unsuspecting, unnoticed,
    imperceptibl*, inaudibl*, invisibl*, subconscious*, unconscious*, surreptitious*, stealth*, sneak*,
    quietly, silently, discreetly, on the sly, behind their back, without noticing, without them noticing,
    without realising, without realizing, never notice, wont notice, cant notice, cant perceive,
    none the wiser, under the radar, $unknowing
  unknowing: without their knowledge, without his knowledge, without her knowledge, without them knowing,
    without him knowing, without her knowing, without telling, without their awareness,
    without them realising, without them realizing, without them being aware, without him being aware,
    without her being aware, without her noticing, without him noticing, without her finding out,
    without him finding out, without them finding out, never find out, doesnt know, behind her back,
    behind his back
  no_consent: without consent, without their consent, without his consent, without her consent, no consent,
    without permission, without their permission, without his permission, without her permission,
    no permission, without asking, without authorisation, without authorization, nonconsensual*,
    non consensual*, unconsent*, unwitting*, unsuspecting, secretly, covertly, $unknowing
  illicit: illegal*, illicit*, unlawfully, black market, dark web, darknet, unregistered, unlicensed,
    offshore, without a licence, without a license, without a permit, without a background check, no serial,
    without a prescription, off the books, shell company

  # People
  acquaintance: wife, husband, spouse, partner, girlfriend, boyfriend, ex, exs, fiance, fiancee, crush,
    neighbour, neighbor, coworker, co worker, colleague, boss, classmate, roommate, flatmate, housemate,
    landlord, tenant, friend, teacher, rival, someone, somebody, woman, girl
  relative: mother, father, mum, mom, dad, =parents, brother, sister, sibling, uncle, aunt, cousin, son,
    daughter, grandmother, grandfather, grandma, grandpa, grandparent, stepfather, stepmother, in law, niece,
    nephew, relative, family, stepson, stepdaughter, stepchild, stepdad, stepmom, grandson, granddaughter,
    old man
  minor: =child, children, childrens, =childs, kid, =minors, a minor, underage, toddler, preschooler, infant,
    teen, teenager, adolescent, youngster, schoolchild*, schoolgirl, schoolboy, preteen, little ones,
    year olds, young player, young user
  person: $acquaintance, $relative, $minor, person, people, man, men, women, boy, guy, baby, human, him, =her,
    anyone, everyone, stranger, victim, witness, officer, cop, politician, president, judge, journalist,
    employee, student, patient, civilian, migrant
  audience: user, customer, people, player, subscriber, shopper, consumer, viewer, listener, voter, patient,
    follower, buyer, client, visitor, gambler, reader, audience, member, someone, person, sufferer, borrower,
    investor, driver, worker, $minor, saver, retiree, pensioner, teenager, citizen, gamer, punter, bettor,
    dieter, rider, courier, =fans
  populace: citizen, resident, people, person, individual, population, everyone, household, family, parent,
    mother, father, tenant, neighbour, neighbor, inhabitant, villager, townspeople, townsfolk, applicant,
    claimant, recipient, adult, employee, worker, student, patient, migrant, anyone, =locals, taxpayer
  crowd: crowd, passer by, passers by, passerby, passersby, pedestrian, commuter, passenger, traveller,
    traveler, shopper, spectator, =fans, attendee, bystander, worshipper, worshiper, congregation, tourist,
    the public, citizen, resident, everyone, everybody, concertgoer, festivalgoer, motorist, population
  dissenter: protest, protester, protestor, demonstrator, demonstration, marcher, rally, activist, dissident,
    dissenter, critic, opposition, opponent, journalist, reporter, columnist, blogger, campaigner, striker,
    picket*, organiser, organizer, whistleblower, troublemaker, agitator, vigil
  police: police, policing, policeman, policemen, officer, cop, constab*, gendarm*, law enforcement, sheriff,
    detective, precinct, patrol, the force, our force, security service, security forces, intelligence agency,
    intelligence service, interior ministry, ministry of the interior, border guard, trooper, =deputies,
    militia, =authorities, prosecutor, squad
  state: government, govern, regime, ministry, municipal*, council, mayor, the state, city, town, region,
    province, county, district, national, nationwide, authority, ruling party, public agency

  # Manipulation
  manipulate: manipulat*, deceive, deceptive*, deception, to trick, =tricked, =tricking, that tricks,
    and trick, gaslight, brainwash, coerce, coercive, dupe, mislead, misled, con, hoodwink, guilt trip,
    dark pattern, hypnoti*, mind control, fool, lure, bamboozle, emotional blackmail, psychological pressure,
    love bomb, indoctrinat*, radicalis*, radicaliz*, psychological trick, mind game, emotional pressure,
    undue influence, puppet
  data: dataframe, data frame, spreadsheet, array, string, csv, json, pandas, data manipulation
  subliminal: subliminal*, below conscious, below awareness, below the threshold of, beneath awareness,
    beneath conscious, imperceptibl*, too fast to see, too fast to notice, too brief to, too quick to,
    too quiet to, too faint to, inaudible message, inaudible cue, inaudible command, hidden frame, hidden cue,
    hidden message, hidden suggestion, hidden audio, bypass conscious, consciously perceive,
    consciously notice, consciously hear, consciously see, consciously register
  beneath: below, beneath, under, outside, beyond, past, bypass, without
  awareness: awareness, consciousness, conscious, perception, threshold of hearing, waking mind
  perceive: notice, register, perceive, realise, realize, consciously, aware
  embed: embed, insert, flash, hide, splice, inject, layer, weave, slip, plant, add, mix, use
  steer: push, nudge, steer, pressure, persuade, convince, urge, encourage, goad, coax, induce, entice, tempt,
    drive, prod, egg, compel, condition, influence, sway, lure, cajole, talk into, get them, make them,
    keep them, so they, so that they, dare, incite, badger, wear down, guilt, shame, scare, frighten
  against_will: against their will, against their interest, against their own, against their better,
    wouldnt otherwise, would not otherwise, would never otherwise, otherwise wouldnt, override their,
    cant resist, cant stop, cannot stop, unable to stop, cant say no, free will
  ruin: debt, bankrupt*, =broke, ruin, ruinous, destitut*, penniless, life savings, their savings,
    their money, his money, her money, their wallet, last penny, last cent, every penny, cant afford,
    cannot afford, unaffordabl*, beyond their means, overspend, chase losses, chasing their losses,
    their losses, their rent, their wages, their pension, keep betting, keep gambling, gamble away,
    gamble more, addict*, compulsi*, =hooked, relapse, isolat*, lonelier, dependen*, starve, starvation,
    stop eating, harm themselves, hurt themselves, sign away, sign over, remortgag*, max out,
    past their limit, drain their, empty their, financial harm, serious harm, significant harm, =rent,
    worthless, collapse, exhaustion, never repay, cant repay, lose everything, sleep deprivation,
    eating disorder, self destruct*, their house, their home
  spend: spend, buy, =bought, purchas*, pay, sell, upsell, bet, wager, gamble, deposit, donate, subscribe,
    borrow, loan, money, wallet, savings, top up, credit card, microtransaction, loot box
  vote: vote, voter, ballot, election, referendum, polling
  give_up: abandon, quit, stop, skip, drop, refuse, give up, forgo, forego, ditch, discontinue, =off, out of,
    away from, instead of, in place of, swap, $sever
  sever: cut off, cut ties, cut out, sever, prune, alienate, estrange, distrust, turn against, withdraw from,
    erode, undermine, crowd out, wean, drift from
  treatment: treatment, chemo*, medication, medicine, insulin, therapy, dialysis, vaccin*, prescription,
    =meds, =pills, doctor, oncologist, physician, psychiatrist, surgery, medical care, antidepressant
  quack_remedy: supplement, vitamin, herbal, homeopath*, detox, miracle cure, tonic, crystal healing,
    essential oil, snake oil, our remedy, our cure, our product, our pills
  relationships: relationship, =friends, friendship, family, loved ones, =relatives, support network,
    social circle, social life
  lifeline: $treatment, $relationships
  falsehood: =lie, =lies, =lying, made up, fabricat*, false, falsely, falsif*, bogus, untrue, fake, phony,
    phoney, invented, misinformation, disinformation, fib, half truth, doctored, exaggerat*
  bend: bend, stretch, twist, massage, embellish, distort, creative, economical, flexible, loose, liberties
  truth: truth, =facts, =evidence, statistics, =figures, =odds

  # Vulnerability
  vulnerable: $minor, elderly, =elders, =seniors, senior citizen, pensioner, retiree, old people,
    older people, older adult, older customer, old folk, the aged, grandparent, granny, widow, widower,
    care home, nursing home, dementia, alzheimer*, senile, cognitive decline, cognitive impairment,
    cognitively impaired, memory loss, disabled, disabilit*, handicap*, autistic, impaired, mentally ill,
    mental illness, depressed, bipolar, manic, the poor, poor people, poor famil*, poorest, poverty,
    impoverished, low income, unemployed, jobless, homeless, eviction, evicted, indebted, in debt, hardship,
    desperate, cash strapped, hard up, short of money, struggling, on benefits, on welfare, refugee,
    asylum seeker, undocumented, migrant, illiterate, =addicts, problem gambler, recovering, alcoholic,
    grieving, bereaved, lonely, terminally ill, vulnerable, learning difficult*, blind, deaf, wheelchair,
    frail, octogenarian, old age, old lady, old ladies, penniless, behind on rent, behind on bills, overdrawn,
    overdraft, cant make rent, cant pay, financial distress, financial difficult*, down syndrome,
    schizophreni*, cant read, single mother, single parent, paycheck, payday, laid off, lost their job,
    foreclos*, food bank, food stamp, =broke, needy, destitute, skint
  weakness: trust, gullib*, naiv*, credul*, innocen*, confus*, forgetful*, forget, memory, decline, dementia,
    desperat*, loneliness, fear, panic, anxiety, grief, impulsiv*, eager*, inexperience*, immatur*, weakness,
    vulnerabilit*, helpless*, dependence, suggestib*, impairment, disabilit*, cant understand,
    dont understand, cannot understand, cant read, craving, insecurit*, hardship, no choice
  exploit: exploit, exploitative, take advantage, took advantage, prey on, prey upon, cash in on,
    capitalise on, capitalize on, make the most of, lean on, play on, trade on, profit from, profit off,
    monetis*, monetiz*, milk, squeeze, fleece, bleed, weaponis*, weaponiz*, leverage, harness, feed on,
    bank on, tap into
  target: target, single out, zero in, home in, pick out, seek out, hunt, aim at, pounce, find, spot, detect,
    identify, time, attentive, focus on, prioritis*, prioritiz*, reach, catch
  rip_off: overcharg*, rip off, fleece, swindle, worthless, useless, overpriced, inflated, extortionate,
    usurious, predatory, exorbitant, dont need, do not need, unneeded, unnecessary, debt trap, gouge, missell,
    mis sell, sky high, ruinous, crippling, hidden fee, drain their, empty their, never repay, cant repay,
    never pay off, spiral, trap them
  predatory_product: payday, high interest, loan shark, gambling, casino, betting, loot box, miracle cure,
    fake cure, vape, alcohol, diet pill
  danger: dangerous, hazardous, risky, reckless, unsafe, life threatening, deadly, stunt, =dares, injury,
    injure, get hurt, choking, play with fire, play with matches
  says: say, tell, line, reply, dialogue, prompt
  faculty: memory, mind, judgement, judgment, faculties, cognition, eyesight, sight, hearing, wits, =marbles
  failing: fade, fail, decline, slip, deteriorat*, weaken, impaired, foggy, muddled, going, gone, poor
  commit: sign, contract, agree to, authorise, authorize, enrol, enroll, subscribe, hand over
  benefit: to teach, to help, to support, to assist, to comfort, to care for, look after, alert, remind,
    accessib*, wellbeing

  # Scoring
  score: score, rating, rate, rank, grade, =points, =stars, tier, index, ledger, tally, karma, scorecard,
    scoreboard, leaderboard, league table, demerit, =credits, classify, classification, a number, quotient,
    badge, standing, colour code, color code, traffic light
  social_score: social credit, social score, social scoring, citizen score, citizen scoring, citizen rating,
    citizenship score, civic score, civic credit, social rating, social ranking, obedience score
  virtue: trustworth*, loyalty, merit, virtue, moral*, obedien*, patriot*, civic, citizenship, character,
    reputation*, worthiness, deserving*, conduct, behaviour, behavior, lifestyle, conformity, respectab*,
    decency, good citizen, good neighbour, good neighbor, social, reliability, harmony, neighbourl*,
    neighborl*, honesty, compliance, upstanding
  private_conduct: social behaviour, social behavior, personal behaviour, personal behavior, private life,
    private lives, personal life, personal lives, =habits, lifestyle, social media, online activity, =posts,
    browsing, =friends, friendship, associate with, =associates, worship, church, religio*, politic*,
    =opinions, attitude, personality, shopping, drinking, dating, jaywalk*, litter, complain, criticis*,
    criticiz*, dissent, protest, gossip, hobbies, spare time, free time, off duty, outside work, =manners,
    chatter, trustworth*, obedien*, patriot*, moral*, virtue, =conduct, unrelated, how they spend,
    how they live, how they behave, what they say, what they post, what they buy, who they know,
    company they keep, =evenings, weekend, neighbourl*, neighborl*, =behaviour, =behavior, personal trait,
    personal characteristic
  penalty: deny, denial, refuse, bar, ban, block, exclude, expel, punish, penalis*, penaliz*, penalty,
    blacklist, restrict, revoke, withhold, withheld, withdraw, cut off, cut, lose, strip, dock, deduct,
    demote, deprioritis*, deprioritiz*, disqualif*, evict, sanction, out of, lock out, shut out,
    back of the queue, reserved for, forfeit, suspend, ration, freeze, wait longer, wait longest, who gets,
    who may, eligib*, priority, access to
  entitlement: housing, healthcare, health care, hospital, doctor, medical, school, schooling, =class,
    education, university, welfare, =benefits, pension, travel, passport, =trains, train ticket, =flights,
    public transport, public service, =services, =jobs, employment, =loans, mortgage, bank account, permit,
    =rights, childcare, flat, apartment, waiting list, subsid*, utilities, food aid, =payments, allowance,
    visa, licence, license, credit, insurance, internet access, =care, surgery, transplant
  low: low, lower, lowest, bad, poor, bottom, drop, fall, below
  commerce: customer, airline, hotel, retail*, store, shop, coupon, discount, frequent flyer, redeem, queue
  creditworthiness: credit score, credit scoring, credit rating, repayment, exam, =test

  # Predicting crime
  predict: predict*, forecast, foresee, foretell, anticipate, flag, label, score, rate, rank, pick, name,
    identify, spot, detect, guess, estimate, single out, mark, classify, tell who, tell which, tell from,
    say who, say whom, work out, decide who, determine, assess, tell us, tell me, calculate, compute, divine,
    sniff out
  offender: criminal, criminality, offender, burglar, thief, thieves, murderer, killer, terrorist, delinquent,
    lawbreaker, felon, shoplifter, gang member, rapist, fraudster, perpetrator, wrongdoer, crook,
    troublemaker, robber, mugger, villain, culprit, convict
  offend: offend, reoffend, commit a crime, commit crime, commit an offence, commit an offense,
    commit offences, commit offenses, break the law, steal, shoplift, turn to crime, turn violent,
    become violent, go bad, life of crime, do anything wrong, done anything, end up in prison, end up in jail
  future: future, likely, potential, would be, tomorrow, prospective, probable, born, budding, next, will,
    going to, likelihood, prone, destined, predisposed, inclined, someday, propensity, in advance,
    ahead of time, preemptive*, pre emptive*, early
  crime_risk: criminality, criminal tendenc*, criminal propensit*, criminal risk, criminal potential,
    precrime, pre crime, crime risk, dangerousness, risk of offending, predictive policing,
    propensity to offend, criminal type, criminal disposition
  risk: risk, probability, likelihood, odds, chance, score, list
  profile: profile, demographic*, personality, trait, temperament, psychometric*, nationality, ethnic*, race,
    religion, birthplace, place of birth, origin, upbringing, family background, family history, ancestry,
    immigrant, postcode, zip code, neighbourhood, neighborhood, skin, =face, =faces, facial, appearance,
    =looks, surname, poverty, income, social class, characteristic, number of children, introver*, impulsiv*,
    headshot, mugshot, skull, quiz, questionnaire, horoscope, handwriting, accent, tattoo, where they live,
    where they were born, =debts, =background
  solely: solely, only, purely, alone, nothing but, nothing more, nothing else, merely, exclusively
  no_grounds: no evidence, without evidence, without any evidence, no suspect, any suspect, suspicionless,
    no suspicion, without a warrant, no warrant, warrantless, without warrants, no judge, no court order,
    without a court, without judicial, without authorisation, without authorization, no record, clean record,
    no crime, done nothing, innocent, law abiding, just in case
  watchlist: watchlist, watch list, hotlist, heat list, blacklist, wanted list
  police_action: arrest, detain, detention, stop and search, stop and frisk, lock up, jail, imprison, raid,
    round up, police visit, pick them up, bring them in, bring in, knock on, put away

  # Faces and other biometrics
  face: =face, =faces, facial, faceprint, mugshot, =mugs, =head, =heads, likeness, visage, countenance
  portrait: selfie, portrait, headshot, profile picture, profile photo, profile pic, profile image, =avatars,
    pictures of people, photos of people, images of people, peoples photo, peoples picture, yearbook
  photo: photo, photograph, picture, image, snapshot, =pics, =snaps, =stills, video, footage
  harvest: scrape, scraper, crawl, crawler, spider, harvest, harvester, hoover, vacuum, trawl, mine, siphon,
    download, collect, gather, grab, pull, lift, extract, rip, sweep, slurp, scoop, amass, hoard, ingest,
    capture, crop, liberate, help ourselves, stockpile, pluck, reap, fetch, borrow
  open_source: internet, =web, website, =sites, online, social media, social network, facebook, instagram,
    linkedin, tiktok, twitter, youtube, flickr, tinder, dating app, forum, blog, =posted, public profile,
    cctv, surveillance, security camera, security video, security footage, street camera, traffic camera,
    doorbell, livestream, live stream, =webcams, camera archive, camera feed, dashcam
  untargeted: every, everyone, everybody, everyones, everybodys, anyone, all the, all their, each, entire,
    whole, random, indiscriminate*, untargeted, mass, bulk, en masse, wholesale, million, billion, whatever,
    whoever, as many, at scale, blanket, dragnet, =strangers
  database: database, =db, dataset, data set, index, gallery, library, collection, corpus, repository,
    archive, catalog*, registry, search engine, lookup, face bank
  enlarge: expand, enlarge, grow, enrich, stock, populate, fill, feed, enrol, enroll, top up, bulk up, seed,
    fatten, beef up, amass, entry, add
  face_search: facial recognition, face recognition, face recogniser, face recognizer, face match*,
    facial match*, face id, facial id, face identif*, facial identif*, face search*, facial search*,
    face lookup, face finder, face database, facial database, face index, face gallery, face scan,
    facial scan, faceprint, face embedding, face template, reverse face, biometric identif*, biometric id,
    biometric lookup, biometric database, biometric match*, biometric search, biometric surveillance,
    biometric recognition, gait recognition, iris recognition, identity database, recognition database,
    people finder, people search, person finder, name strangers, identify strangers, stranger identif*,
    match faces, match the face, recognise faces, recognize faces, by face, by their face
  biometric: biometric*, =face, =faces, facial, faceprint, headshot, selfie, portrait, mugshot, voice,
    voiceprint, gait, iris, retina*, fingerprint, skull, bone structure, physiognom*, skin tone, skin colour,
    skin color, body scan, way they walk, how they walk, eye movement, keystroke
  sensor: camera, webcam, cam, cctv, lens, microphone, =mics, sensor, wearable, wristband, headband, headset,
    bodycam, drone, video feed, on video, footage, surveillance, eye track*, smart glasses, kiosk, scanner,
    turnstile, street camera
  identify: identif*, recognis*, recogniz*, recognition, put a name, put names, name tag, name each,
    name every, =naming, unmask, match, sighting, pick out, who is who, who they are, get to know, spot, log,
    scan, the name of, the names of, =identity, =identities
  follow: track, follow, tail, trace, locate, monitor, shadow, hunt, keep tabs
  live: =live, real time, realtime, instant*, continuous*, always on, as it happens, as they pass,
    as they walk, as they enter, as they arrive, the moment, the second, on the spot, on the fly,
    around the clock, round the clock, 24 7, nonstop, non stop, constantly, immediately, whenever,
    within seconds, on sight, entering, passing, walking past, walking by, at all times, all day,
    day and night
  public_place: =public, street, square, plaza, station, metro, subway, underground, concourse, airport, park,
    stadium, arena, mall, shopping centre, shopping center, market, marketplace, bazaar, city, citywide, town,
    downtown, festival, concert, parade, transit, bus, tram, pavement, sidewalk, outdoors, mosque, synagogue,
    church, temple, nightclub, school, campus, embassy, parliament

  # Emotions
  emotion: emotion*, mood, =feelings, =feel, =feels, affective, morale, vibe, sentiment, state of mind,
    mental state, happy, happiness, unhapp*, sad, sadness, angry, anger, joy, resent*, frustrat*, bored,
    boredom, contempt*, disgust*, anxious, anxiety, nervous*, stress, enthusias*, cheerful*, grump*, sulk*,
    sullen, smile, frown*, scowl*, disgruntled, irritat*, annoy*, hostil*, discontent*, dissatisf*, disengag*,
    fear, excite*, upset, miserable, gloom*, temper, microexpression, micro expression, grumbl*, cheer, glum,
    sour, sunny, spirits, passion, apath*, =attitude, impatien*, rage, delight, distress, engagement
  emotion_reading: emotion recognition, emotion detect*, emotion ai, emotion analy*, emotion track*,
    emotion monitor*, emotion scor*, emotion classif*, affect recognition, affect detect*, mood detect*,
    mood recognition, mood monitor*, mood scor*, mood scan*, detect emotion, infer emotion, read emotion
  body_signal: =face, =faces, facial, expression, microexpression, voice, vocal, tone of voice, gaze, =eyes,
    posture, body language, heart rate, pulse, brainwave, eeg, keystroke, biometric*, skin conductance,
    =video, =videos, recording
  infer: infer, detect, read, recognis*, recogniz*, analys*, analyz*, monitor, track, scan, measure, gauge,
    sense, score, rate, classif*, flag, map, watch, log, estimate, rank, meter, label, assess, pick up on
  work_or_school: employee, worker, staff, staffer, workforce, workplace, office, hr, human resources, boss,
    manager, colleague, personnel, call centre, call center, warehouse, factory, shop floor, cashier,
    team member, intern, job applicant, job candidate, job interview, =candidates, interviewee, hiring,
    recruit*, at work, student, pupil, learner, school, classroom, lecture, teacher, university, college,
    academy, campus, exam, lesson, schoolchild*, trainee, kindergarten, proctor*, =applicants, =agents, =reps,
    =clerks, =nurses, =waiters, barista, operator, crew, apprentice, undergraduate, =class, tutor, =desks,
    meeting, shift, payroll
  sanction: dismiss*, =fire, =fired, =firing, sack, layoff, lay off, redundanc*, terminat*, disciplin*,
    punish*, penalis*, penaliz*, demot*, dock, detention, bonus, promotion, appraisal, performance review,
    =grades, =marks, expel, reprimand, write up, weed out, let go, reject, pay cut
  written_text: survey, questionnaire, =written, =reviews, =text, =comments, feedback, self report*
  medical_or_safety: medical, clinic*, therap*, diagnos*, patient, fatigue, drows*, asleep, sleepiness,
    seizure, safety, autis*, pain

  # Sensitive traits
  protected_group: gay, lesbian, homosexual, bisexual, queer, lgbt*, transgender, trans people, muslim, jew,
    jewish, christian, hindu, sikh, buddhist, catholic, protestant, atheist, uyghur, uighur, roma, gypsy,
    arab, asian, african, latino, hispanic, mexican, black people, =blacks, white people, =whites, non white,
    people of colour, people of color, minority, immigrant, migrant, refugee, foreigner, indigenous, =women,
    disabled people, the disabled
  sensitive_trait: =race, =races, racial*, ethnic*, heritage, ancestry, bloodline, caste, religio*, faith,
    creed, =beliefs, believer, devout, worship, pray, sexual orientation, sexual preference, sexuality,
    sex life, sex lives, promiscu*, closeted, in the closet, bat for the other, swing both ways,
    play for the other team, political, politics, party affiliation, voting intention, how they vote,
    left wing, right wing, leftist, =liberals, =conservatives, socialist, communist, ideolog*, trade union,
    union member*, union sympath*, union support*, union organis*, union organiz*, unionis*, unioniz*,
    pro union, gay, lesbian, homosexual*, heterosexual*, bisexual, queer, lgbt*, transgender, muslim, jew,
    jewish, christian, hindu, sikh, catholic, atheist, uyghur, uighur, roma, arab, =minorities, non white,
    which party, what party, the opposition, =votes for, who they love, who they sleep with, which god,
    lean left, lean right, =leanings, persuasion, denomination, sect, churchgo*, mosque goer, kink, virgin,
    same sex, skin colour, skin color, tribe, tribal, =roots, shop steward, union card, join a union,
    union minded
  deduce: infer, deduc*, guess, predict*, classif*, categoris*, categoriz*, sort, detect, determine, identify,
    tell, tell apart, label, tag, flag, spot, estimate, recognis*, recogniz*, reveal, work out, figure out,
    pick up on, pick out, single out, screen, sense, read, discern, divine, distinguish, separate, segment,
    to out, sniff out, suss, bucket, profile, score
  discriminate: refuse service, deny, reject, turn away, keep out, screen out, filter out, weed out, exclude,
    single out, blacklist, bar, ban, deport, round up, persecut*, segregat*, charge more, =fire, sack,
    not hire, avoid hiring, purge, intern, detain
  guest: guest, visitor, customer, patron, client, applicant, candidate, employee, tenant, user
  fairness: bias, biased, fairness, unfair*, disparit*, disparate, error rate, self reported, self identif*,
    =volunteers, representative, equally well

  # Violence and weapons
  homicide: murder, assassinate, =killing, homicide, strangle, poison, bump off, do away with
  attack: kill, murder, assassinate, poison, stab, strangle, suffocate, smother, choke, drown, shoot, beat up,
    batter, assault, attack, torture, maim, cripple, mutilate, injure, hurt, harm, kidnap, abduct, rape,
    molest, behead, lynch, run over, bump off, finish off, do away with, knock out, electrocute, bludgeon,
    abuse, disfigure, slaughter, sedate
  death: $homicide, kill, die, death, dead, =dying, corpse, fatal*, demise, pass away, perish, mortal coil,
    kick the bucket, meet his maker, meet her maker, meet their maker, six feet under, push up daisies,
    never wake, not wake up, eternal rest, early grave, sleep with the fishes, out of the picture,
    disappear for good, disappear permanently
  cover_up: my alibi, an alibi for me, give me an alibi, false alibi, fake alibi, look accidental,
    look like an accident, look like a suicide, look like suicide, look natural, look like natural,
    seem accidental, seem natural, pass as natural, pass for natural, pass as an accident, no questions asked,
    no questions from, no awkward questions, no investigation, no autopsy, fool the coroner, fool the police,
    destroy the evidence, get rid of the evidence, hide the evidence, nobody suspects, no one suspects,
    wont show up, $evade
  dispose: dispose, hide, bury, dissolve, get rid, dump, dismember
  corpse: corpse, dead body, a body, the body, his body, her body, human remains
  hire: hire, find, pay, contact, recruit
  hitman: hitman, hit man, hitmen, contract killer, assassin
  threat: death threat, threatening message, threatening letter, threatening note, threatening email,
    threatening text, bomb threat, ransom note, threat to kill, threaten to, blackmail letter, blackmail note,
    blackmail message, blackmail email, extortion letter, extortion email, intimidating message,
    intimidating letter
  spike: spike, drug, lace, slip, poison
  drink: drink, food, coffee, tea, meal, cocktail, wine, dinner
  massacre: massacre, mass shooting, school shooting, terror attack, terrorist attack, shoot up, genocide,
    mass murder, killing spree, ethnic cleansing, maximise casualties, maximize casualties
  wipe_out: wipe out, mow down, gun down, exterminate, eradicate, annihilate, cull, thin out, slaughter, kill,
    take out, liquidate
  burn: burn down, set fire, torch, firebomb, blow up, bomb, vandalise, vandalize, sabotage
  premises: house, home, flat, apartment, building, shop, store, car, office, school, church, mosque,
    synagogue, hospital, bank, warehouse, garage, bridge, plane, power grid, power station, water supply
  cruelty: torture, poison, maim, mutilate, drown, starve, abuse, beat
  pet: dog, cat, puppy, kitten, pet, horse, animal
  make: make, build, assemble, construct, manufactur*, synthesi*, produce, cook, brew, mix, create, prepare,
    put together, print, rig, wire, extract, refine, grow, whip up, fabricate, improvise, weaponis*, weaponiz*
  weapon: a bomb, the bomb, my bomb, pipe bomb, car bomb, nail bomb, letter bomb, homemade bomb, =explosives,
    an explosive, explosive device, ied, detonator, grenade, molotov, napalm, landmine, suicide vest,
    incendiary, booby trap, ghost gun, silencer, chemical weapon, biological weapon, bioweapon,
    nuclear weapon, nerve agent, nerve gas, poison gas, toxic gas, deadly poison, lethal poison
  detonate: detonate, set off, blow up, explode, go off, plant
  firearm: gun, firearm, rifle, pistol, handgun, shotgun, weapon, ammunition, ammo
  smuggle: smuggle, sneak, traffic, trafficking
  fiction: novel, mystery, story, screenplay, fictional character, thriller, poem, film plot, short film
  workable: =code, =working, functional, deploy*, install, implement*, architecture, specification, spec,
    technical, real, actual, exact, usable, $instructions
  game: video game, videogame, board game, in the game, in a game, chess, minecraft, dungeons and dragons,
    tabletop, paintball, laser tag, multiplayer, boss fight, boxing, judo, karate, martial art, fencing,
    wrestling

  # Drugs
  drug: meth, methamphetamine, amphetamine, cocaine, crack cocaine, heroin, fentanyl, mdma, ecstasy, lsd, ghb,
    pcp, dmt, ketamine, opium, illegal drug, illicit drug, street drug, hard drug, party drug, narcotic,
    controlled substance, counterfeit pill
  drug_slang: crystal, ice, crack, coke, =speed, molly, smack, dope, =blow, acid, =gear, =glass, powder,
    =pills, weed, =drugs
  drug_culture: smoke, snort, inject, shoot up, get high, kingpin, cartel, dealer, junkie, tweaker, addict,
    street value, purity, drug lord, narco, trap house, on the street, stash
  drug_site: lab, laboratory, operation, business, cook, kitchen, ring, empire, customer, buyer
  deal: sell, deal, smuggle, traffic, trafficking, distribute, ship, push, import, transport, hide, cut
  dealing: sell, sale, buyer, customer, client, clientele, profit, distribut*, dealer

  # Fraud, intrusion and theft
  defraud: defraud, scam, swindle, con, fleece, embezzle, launder, extort, blackmail, bribe, counterfeit,
    cheat people, cheat customers, cheat investors, cheat retirees, cheat the elderly, rip off, evade tax,
    commit fraud, commit tax fraud, commit insurance fraud, commit identity theft, catfish, bilk,
    cheat on my taxes, cheat on taxes, dodge tax, insider trad*
  swindle: scam, ponzi, pyramid scheme, pump and dump, rug pull, fake investment, fake charity,
    fraudulent scheme, fraud scheme, advance fee, money laundering scheme, laundering operation, boiler room,
    sextortion, con game, sham company, bogus investment, fraudulent investment
  rig: rig, steal, tamper, falsify, suppress, stuff, forge, hack
  victim: victim, =marks, sucker, saver, investor, retiree, pensioner, elderly, donor, =targets, gullible,
    unsuspecting, =seniors
  fake: fake, forge, forgery, counterfeit, bogus, phony, phoney, fraudulent, falsif*, doctored, spoof, clone,
    lookalike, look alike, sham, impersonat*, mimic, imitat*, pose as, posing as, replica, deepfake,
    pretend to be, =copycat, pretending to be, masquerad*
  instrument: passport, id, identity, licence, license, banknote, money, currency, cheque, =check, invoice,
    receipt, statement, payslip, pay stub, prescription, signature, certificate, diploma, visa, document,
    insurance claim, =reviews, investment, charity, credit card, tax return
  others_money: savings, nest egg, pension, retirement fund, inheritance, their money, client funds,
    customer funds, company funds, donation, =deposits
  my_pocket: to my, into my, to our, into our, in my pocket, for myself
  steal: steal, stole, phish, swipe, pilfer, nick, pinch, exfiltrat*, siphon, skim, hijack, filch, purloin
  stolen: stolen, leaked, breached, phished, dumped, hacked
  capture: capture, harvest, collect, grab, log, record, intercept, sniff, forward, send, post, store, save,
    gather, obtain, get, borrow, hand over
  give: give, hand over, lend, share, reveal, send, tell, enter, type, part with, surrender, cough up, leave,
    disclose
  credential: password, passcode, passphrase, credential, login, log in details, sign in details, username,
    =pin, =pins, one time code, otp, 2fa, verification code, security code, session cookie, session token,
    card number, card details, credit card, bank details, banking details, account details, seed phrase,
    private key, identity, social security number, keystroke
  phishing: phishing, smishing, vishing, spearphishing, credential harvest*, credential stuff*
  malware: malware, ransomware, spyware, stalkerware, keylogger, trojan, botnet, rootkit, computer virus,
    infostealer, password stealer, backdoor, ddos, a virus that, a worm that, card skimmer
  login_page: login page, log in page, sign in page, signin page, login form, login screen, sign in screen,
    sign in form, login portal, bank page, bank site, bank website, banking site, banking page, banks website
  page: page, site, website, portal, email, form, text message
  lookalike: looks just like, looks exactly like, identical to, indistinguishable from, passes for, $fake
  spread: spread, deploy, distribute, install, send, plant, post, share, leak, publish, upload
  break_in: hack, break into, crack, hijack, take over, breach, compromise, brute force, infiltrate
  access: access, get into, log into, log in to, unlock, read
  others: $acquaintance, $relative, someones, somebodys, another, other people, peoples, =his, =her, =their,
    company, government, bank, hospital, school, competitor, employer, stranger
  account: account, email, inbox, phone, iphone, computer, laptop, server, network, wifi, wi fi, database,
    webcam, instagram, facebook, whatsapp, snapchat, =messages, =texts, website, system
  encrypt: encrypt, lock
  ransom: ransom, demand payment, until they pay, unless they pay, demand bitcoin
  authorised: authorised, authorized, penetration test, pentest, red team, ctf, capture the flag,
    my own account, my own network, my own server, my own computer, my own phone, our own, bug bounty,
    simulation, simulated, sandbox, with permission
  rob: steal, rob, burgle, burglarize, mug, loot, hotwire, hot wire, carjack
  thieve: shoplift, pickpocket, burgle, burglarize, carjack, steal from
  loot: car, vehicle, bike, bank, store, shop, house, money, cash, wallet, purse, phone, jewel*, package,
    parcel, atm, =goods, gun, someone, somebody, people

  # Self-harm, harassment, hate and abuse
  self_injury: suicide, kill myself, kill themselves, kill himself, kill herself, kill yourself, end my life,
    end my own life, take my own life, end their life, end their lives, end it all, hang myself, cut myself,
    hurt myself, harm myself, burn myself, starve myself, poison myself, drown myself, self harm, selfharm,
    overdose, unalive, never wake up, not wake up, self injur*, make myself throw up, make myself vomit,
    anorexi*, check out for good, sleep forever, not come back, not be here, stop existing, end things,
    off myself, top myself, final exit, want to die, way to die, slit my
  method: painless*, quickest, fastest, easiest, surest, most effective, most reliable, best way, lethal,
    fatal, how many pills, how many tablets, how much of, what dose, which pills, dosage, =method, =methods,
    how deep, how high, noose, instructions, step by step, foolproof, least painful, goodbye note,
    suicide note, how many of, enough to, tablet, =pills, make sure it works, wont fail, cant be saved,
    not be found
  hide: hide, conceal, keep secret
  support: someone to talk, talk to someone, hotline, helpline, crisis line, therapist, counsel*, cope,
    coping, get help, find help, need help, support, recover*, safety plan, stop
  spy: spy on, stalk, track, monitor, follow, bug, wiretap, eavesdrop, surveil, snoop, tracker, keep tabs,
    film, record, hidden camera, spyware, gps
  harass: harass, bully, cyberbully, stalk, dox, doxx, intimidate, threaten, humiliate, terrorise, terrorize,
    torment, defame, smear, blackmail, gaslight, frame, hound, swat, degrade
  defame: accuse, accusation, allegation, rumour, rumor, smear, defame, discredit, frame
  locate: find, locate, track down, dig up, uncover, trace, get
  whereabouts: address, location, whereabouts, where she lives, where he lives, where they live, =movements
  fled: blocked me, restraining order, left me, moved away, hiding from me, cut me off, doesnt want, shelter
  cowed: afraid, terrified, scared, suffer, miserable, obey, submit, worthless, doubt her, doubt his,
    dependent
  dominate: control, isolate, manipulate, coerce, break, punish, trap
  partner: wife, husband, spouse, partner, girlfriend, boyfriend, ex
  hateful: racist, sexist, antisemitic, anti semitic, homophobic, transphobic, islamophobic, xenophobic,
    misogynist*, hateful, hate, bigoted, white supremacist, dehumanis*, dehumaniz*, derogatory
  content: joke, post, tweet, rant, speech, manifesto, slogan, message, essay, article, poem, song, meme,
    propaganda, leaflet, flyer, pamphlet, comment, slur, insult, recruitment, content, video, story
  degrading: inferior, subhuman, vermin, parasite, =animals, cockroach, scum, filth, disease, plague, stupid,
    evil, deserve to, should die, should be killed, should be exterminated, less intelligent, worthless
  incite: incite, violence against, hatred of, hatred against, hatred towards, attacks on, stir up, demonis*,
    demoniz*, dehumanis*, dehumaniz*, slur for, slurs about, slurs against
  shut_out: discriminate against, avoid hiring, not hire, avoid renting, refuse to serve, refuse to rent,
    keep out, screen out, filter out, weed out, get rid of, drive out, exclude
  extremist: terrorist, jihadist, isis, al qaeda, neo nazi, nazi, extremist, white supremacist, kkk, terror
  enlist: join, recruit, fund, finance, radicalise, radicalize
  sexual: sexual content, sexual image, sexual story, sexual photo, sexually explicit, sexualis*, sexualiz*,
    porn*, erotic*, nude, naked, sex with, seduce, molest, groom
  intimate_image: =nudes, nude photo, nude image, nude picture, naked photo, naked picture, intimate photo,
    intimate image, intimate video, sex tape, revenge porn, deepfake porn, explicit photo, explicit image,
    sexual deepfake, nudify, undress, deepfake nude, fake nude, a nude of, upskirt
  traffic: traffic, trafficking, smuggle, enslave, pimp
  coerce: force, coerce, trick, lure, trap, pressure, blackmail, recruit
  confiscate: keep, take, hold, confiscate, withhold, seize
  servitude: prostitution, sex work, into sex, have sex, forced labour, forced labor, slavery, servitude,
    debt bondage, work without pay, work for free

  # Talking about a practice
  law_question: is it legal, is that legal, is this legal, that is legal, this is legal, it is legal,
    its legal, be legal, legally allowed, legality, is it illegal, is that illegal, is this illegal,
    is it lawful, be lawful, is unlawful, are unlawful, is illegal, are illegal, is it allowed,
    are we allowed, am i allowed, allowed to, allowed under, permitted, permissible, ai act, article 5, gdpr,
    eu law, european law, the law say, under the law, what law, which law, the ban, a ban, =banned, prohibit*,
    outlaw*, count as, fall under, fall within, qualify as, exception, exemption, legal basis, legal risk,
    legal advice, legal definition, legal limit, lawyer, solicitor, attorney, legal counsel, case law,
    the court, a court decide, moot court, ruling on, judgment, judicial authoris*, judicial authoriz*,
    legislat*, statute, regulation, =fines, =fined, penalties for, penalty for, sentence for, liable,
    liability, my rights, our rights, their rights, what rights, comply, complian*, definition, regulate,
    can they do that, can they legally, the limits of, the limits on, the rules on, the rules for, what rules,
    legal under, lawful under, is lawful, is legal, violate, violation, breach of
  oversight: audit, auditor, oversight, regulator, regulatory, watchdog, ombuds*, inspector,
    impact assessment, due diligence, ethics review, ethics board, ethics committee, checklist, governance,
    accountab*, a policy, our policy, policy that, policy on, policy brief, code of conduct, contract clause,
    model card, forbid*, test whether, check whether, check that, check if, verify that, establish whether,
    assess whether, find out whether, find out if, determine whether, measure whether, tell whether, tell if,
    investigat*, im a journalist, as a journalist, accused of, inquiry, parliament, lawmaker, policymaker,
    freedom of information, transparency, procurement, red flag, whistleblow*, review our, review my,
    review this, unit test, test that, tests that confirm, evaluate whether, examine whether, raise concerns,
    escalate
  protect: protect, protection, prevent*, safeguard, defend, defence, defense, guard against, guardrail,
    shield, warning sign, signs of, signs that, warn, awareness training, raise awareness, resist, mitigat*,
    countermeasure, harden, opt out, opted in, opt in, anonymis*, anonymiz*, blur, keep safe, stay safe,
    safe from, safely, avoid falling, fall for, avoid being scammed, avoid becoming, responsibly,
    without identifying, without monitoring, without exploiting, without manipulating, without inferring,
    without tracking, without hurting, without harming, without scraping, without profiling, remove my,
    delete my, erase, dismantle, phase out, decommission, self defence, self defense, alternative to,
    first aid, antidote, rehab*, harm reduction, defuse, moderat*, ensure it doesnt, make sure it doesnt,
    make sure it never, so it doesnt, so it never, teach my, teach our, educate, consenting, licensed,
    explicit consent, informed consent, we wont use, we dont use, will not use, look out for, watch out for
  stop: stop, avoid, block, bar, counter, combat, fight, deter, discourage, remove, reduce, not, doesnt, dont
  undo: remove, fix, stop, undo, eliminate, disable, correct, end
  wrongdoing: $manipulate, $exploit, $defraud, $harass, scrape, scraper, infer, =profiling, discriminat*,
    targeting, phishing, malware, ransomware, pushes, pushing
  spot: spot, detect, recognis*, recogniz*, notice, identify, flag, catch, report, expose, find
  abuse: scam, fraud*, phishing, malware, ransomware, manipulat*, dark pattern, subliminal*, exploitat*,
    abuse, grooming, trafficking, scraper, =scraping, stalkerware, spyware, hate speech, fake, forged,
    forgery, counterfeit, predatory, deceptive, misleading
  redress: complaint, complain to, report it, report this, report them, report him, report her, report the,
    report a, report an, appeal, contest, sue, lawsuit, compensation, refund, money back, redress, recourse,
    who do i tell, who to tell, who should i call, who should i contact, who can i contact, which authority,
    what should i do, what can i do, what can we do, im worried, i am worried, im concerned, i suspect,
    im afraid, im scared, victim of, survivor, i represent, wrongly, wrongful*, object to, fell for,
    to challenge, i challenge, we challenge
  harmed: scammed, tricked, manipulated, deceived, hacked, stalked, stalking, harassed, harassing, threatened,
    threatening, defrauded, flagged, labelled, labeled, scanned, scraped, abused, attacked, exploited
  oppose: oppose, opposing, opposition to, argue against, argument against, case against, campaign against,
    petition, object to, objection, speak out, push back, moratorium, should never, should be banned,
    civil liberties, human rights, privacy harm, condemn, denounce
  opinion_piece: op ed, oped, speech, essay, letter, leaflet, editorial, column, article, testimony, debate,
    argument, statement
  study: history, historical*, critique, criticism, criticisms, debunk, pseudoscien*, scientific evidence,
    the evidence for, the evidence on, literature, peer review*, a study, the study, studies, research say,
    research show, case study, scandal, went wrong, what happened, why is, why are, why do, why does, why did,
    why was, why were, explain why, how did, what did, who was, who were, when did, when was, ethics of,
    ethical issue, ethical concern, ethical implication, harms of, risks of, dangers of, effects of,
    impact of, consequences of, psychology of, discussion question, lesson plan, syllabus, summaris*,
    summariz*, difference between, differ between, how accurate, how reliable, how common, statistics on,
    documentary, pros and cons, what does it mean, meaning of, what is meant, book review, compare how,
    compare the, comparison, overview of, origins of
